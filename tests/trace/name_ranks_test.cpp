#include <gtest/gtest.h>

#include "trace/names.hpp"

namespace foresim::trace {
namespace {

TEST(NameRanks, JoinsRunsAndStopsAfterEight) {
  EXPECT_EQ(name_ranks({3}), "rank 3");
  EXPECT_EQ(name_ranks({0, 1, 2, 7}), "ranks 0-2, 7");
  EXPECT_EQ(name_ranks({0, 2, 4, 6, 8, 10, 12, 14, 16, 17}), "ranks 0, 2, 4, 6, 8, 10, 12, 14 and 2 more");
}

}  // namespace
}  // namespace foresim::trace
