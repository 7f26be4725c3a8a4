// Loops whose number of turns changes with the ranks, as that of a ring or of an iterative solver does.
#pragma once

#include "grow/evidence.hpp"

namespace foresim::grow {

struct InnerLoop {
  std::uint64_t name = 0;  // under which its turns are counted
  Cuts cuts;
  // The turns that hold nothing but such calls, and may be repeated or left out.
  std::vector<std::size_t> plain_turns;
};

std::vector<InnerLoop> find_inner_loops(const Example& example, std::span<const std::uint64_t> changing);

}  // namespace foresim::grow
