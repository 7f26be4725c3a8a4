#include "containers/paged_table.hpp"

#include <gmock/gmock.h>

namespace foresim {
namespace {

TEST(PagedTable, HasOnlyThePagesThatWereWritten) {
  PagedTable<int> table(100'000'000);
  table[99'999'999] = 2;
  table[7] = 1;
  EXPECT_EQ(*table.find(7), 1);
  EXPECT_EQ(table.find(50'000'000), nullptr);
  std::size_t visited = 0;
  std::vector<std::size_t> written;
  table.for_each([&](std::size_t index, int item) {
    ++visited;
    if (item != 0) written.push_back(index);
  });
  EXPECT_THAT(written, testing::ElementsAre(7, 99'999'999));
  EXPECT_LT(visited, 1000);
}

}  // namespace
}  // namespace foresim
