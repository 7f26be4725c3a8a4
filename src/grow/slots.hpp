// Says of each message which of its pattern's peers it goes to, as Note::slot:
//
//   neighbours                the displacement
//   butterfly, dissemination  the round
//   all_pairs                 how many positions further on the receiver is
//   tree                      up or down
#pragma once

#include "grow/inference.hpp"

namespace foresim::grow {

inline constexpr Index slot_up = 0;
inline constexpr Index slot_down = 1;

Index slot_of(const Point& displacement);
Point displacement_in(Index slot);

// Also completes the patterns with what takes single messages to find. `steps` is 1 if there is no main loop.
void assign_slots(Recording& recording, Structure& structure, std::size_t steps);

// The size of this outward end's message over that of the pattern's first round, or of a leaf's in a tree.
double relative_size(const Recording& recording, const Structure& structure, End end);

}  // namespace foresim::grow
