#include "units/typed_text.hpp"

#include <gmock/gmock.h>

namespace foresim {
namespace {

using testing::ElementsAre;

TEST(TypedText, ANameIsTheSameInAnyCaseAndWithAnyJoints) {
  for (const char* typed : {"fat-tree", "Fat_Tree", "FAT TREE", "fattree"})
    EXPECT_TRUE(same_name(typed, "fat-tree")) << typed;
  EXPECT_FALSE(same_name("reduce_scatter", "reduce_scatter_block"));
}

TEST(TypedText, PartsLoseTheirBlanksAndKeepTheirPlaces) {
  EXPECT_THAT(parts_of(" 2 ;\t4, 4;;x\r", ';'), ElementsAre("2", "4, 4", "", "x"));
  EXPECT_THAT(parts_of({}, ';'), ElementsAre(""));
}

}  // namespace
}  // namespace foresim
