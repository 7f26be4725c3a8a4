// The pattern of an exchange: who sends to whom, in terms that hold for any number of ranks.
#pragma once

#include <string_view>

#include "grow/layout.hpp"
#include "grow/recording.hpp"
#include "grow/tree.hpp"

namespace foresim::grow {

enum class Shape : std::uint8_t {
  neighbours,  // on the grid
  star,        // one rank with all others
  tree,
  butterfly,      // in round k, with the position that differs in bit k
  dissemination,  // in round k, with the position 2^k further on or back
  all_pairs,
  mesh,  // the neighbours of a partitioned mesh
  irregular
};

std::string_view name_of(Shape shape);

// Along an axis of two ranks, the neighbours on both sides are one rank, or there is only one side.
enum class NarrowAxis : std::uint8_t {
  walls,      // one side each
  alternate,  // periodic: the messages go to either side in turn
  merged,     // periodic, and the program sends one message in place of two
  one_way     // periodic, and all go to one side
};

struct Pattern {
  Shape shape = Shape::irregular;
  Scope scope;
  double fit = 0;  // from 0 to 1
  int hub = 0;     // a star's, as a position
  Tree tree;
  bool backward = false;  // a dissemination's
  std::array<NarrowAxis, most_axes> narrow_axes{};
  // A message's size is in proportion to the ranks below it in a tree, or changes by this factor each round.
  bool size_follows_subtree = false;
  double growth_a_round = 1;

  bool is_in_rounds() const { return shape == Shape::butterfly || shape == Shape::dissemination; }
};

// By exchange.
std::vector<Pattern> patterns_of(const Recording& recording, const Layout& layout);

// The grid that MPI was told of for just these ranks, the last if there were several. Axes of one rank stay.
const trace::Communicator* cartesian_for(const Recording& recording, const Role& role);

}  // namespace foresim::grow
