// A task pool's tasks, dealt in turn to any number of workers. A simulation deals them again, by who asks
// first.
#pragma once

#include "grow/imitation.hpp"

namespace foresim::grow {

struct Move {
  Rank worker = 0;
  const std::vector<trace::Call>* calls = nullptr;
  bool collects = false;
};

// By grown rank, what it does in a round after its opening turns.
using Deal = std::vector<std::vector<Move>>;

// `factor` is that of the number of tasks.
Deal deal_in_turn(const pools::Round& round, Rank master, const Imitation& imitation, double factor);

}  // namespace foresim::grow
