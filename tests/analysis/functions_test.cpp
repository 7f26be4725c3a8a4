#include <gmock/gmock.h>

#include "analysis/program_functions.hpp"

namespace foresim::analysis {
namespace {

class Tree {
 public:
  // From the outermost. Returns the last frame.
  std::uint32_t path(std::initializer_list<trace::Site> sites) {
    std::uint32_t frame = 0;
    for (const trace::Site& site : sites)
      frame = number_in(definitions.frames, {number_in(definitions.sites, site), frame});
    return frame;
  }

  std::pair<std::string, std::string> naming_of(std::uint32_t path) const {
    const auto [site, caller] = ProgramFunctions(definitions).naming_of(path);
    return {definitions.sites.at(site - 1).function,
            caller == 0 ? "" : definitions.sites.at(caller - 1).function};
  }

  trace::Definitions definitions;

 private:
  template <typename Item>
  static std::uint32_t number_in(std::vector<Item>& table, const Item& item) {
    if (std::ranges::find(table, item) == table.end()) table.push_back(item);
    return static_cast<std::uint32_t>(std::ranges::find(table, item) - table.begin() + 1);
  }
};

using Names = std::pair<std::string, std::string>;

TEST(ProgramFunctions, NamesHaveNoArgumentsOfTemplates) {
  EXPECT_EQ(plain_name("void Foam::reduce<double, Foam::sumOp<double> >"), "Foam::reduce");
  EXPECT_EQ(plain_name("Foam::Field<Foam::Vector<double> >::operator<<"), "Foam::Field::operator<<");
  EXPECT_EQ(plain_name("void (anonymous namespace)::step<3>"), "(anonymous namespace)::step");
  for (const char* name : {"<module>", "halo exchange", "a < b", "x -> y"}) EXPECT_EQ(plain_name(name), name);
}

TEST(ProgramFunctions, AWrapperIsSkippedWithItsLayersAndAHelperIsNamedUnderItsCaller) {
  Tree tree;
  const std::uint32_t reduction = tree.path({{"main"}, {"solve"}, {"reduce"}, {"all_reduce"}});
  tree.path({{"main"}, {"report"}, {"reduce"}, {"all_reduce"}});
  const std::uint32_t from_main = tree.path({{"main"}, {"reduce"}, {"all_reduce"}});
  const std::uint32_t halo = tree.path({{"main"}, {"solve"}, {"exchange"}});
  const std::uint32_t input = tree.path({{"main"}, {"read_input"}});
  tree.definitions.profiles = {{{tree.path({{"main"}, {"solve"}, {"smooth"}}), 99}, {reduction, 1}}};
  EXPECT_EQ(tree.naming_of(reduction), Names("solve", ""));
  EXPECT_EQ(tree.naming_of(from_main), Names("main", ""));
  EXPECT_EQ(tree.naming_of(halo), Names("exchange", "solve"));
  EXPECT_EQ(tree.naming_of(input), Names("read_input", ""));
}

TEST(ProgramFunctions, LibrariesAreChargedToTheLineOrFunctionThatCalledThem) {
  Tree tree;
  const trace::Site package{"solve", "/usr/lib/python3/dist-packages/numpy/linalg.py", 400};
  tree.definitions.profiles = {{{tree.path({{"step", "/home/a/heat.py", 12}, package}), 6},
                                {tree.path({{"main"}, {"std::sort<int*>"}}), 3},
                                {tree.path({package}), 1}}};
  const ProgramFunctions functions(tree.definitions);
  std::vector<std::pair<std::string, double>> shares;
  for (const auto [function, share] : functions.shares_in(1))
    shares.emplace_back(functions.name_of(function), share);
  EXPECT_THAT(shares, testing::ElementsAre(std::pair{"step (heat.py:12)", 0.6}, std::pair{"main", 0.3},
                                           std::pair{"solve (linalg.py:400)", 0.1}));
}

TEST(ProgramFunctions, RecursionCountsOnce) {
  Tree tree;
  const std::uint32_t inner = tree.path({{"main"}, {"cycle"}, {"restrict"}, {"cycle"}});
  tree.definitions.profiles = {{{inner, 1}, {tree.path({{"main"}}), 3}}};
  const ProgramFunctions functions(tree.definitions);
  EXPECT_DOUBLE_EQ(functions.share_below(functions.function_of(inner)), 0.25);
}

}  // namespace
}  // namespace foresim::analysis
