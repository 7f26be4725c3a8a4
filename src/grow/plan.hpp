// All that a grown rank needs to make its calls.
#pragma once

#include "grow/deal.hpp"
#include "grow/files.hpp"
#include "grow/itinerary.hpp"
#include "grow/wiring.hpp"

namespace foresim::grow {

// What the recordings show, whatever the target.
struct Learnt {
  Example example;
  Kinds kinds;
  std::vector<Evidence> evidence;  // the example's first
  Scaling scaling = Scaling::strong;
  std::vector<InnerLoop> loops;
  std::optional<Signatures> signatures;
  Diagnostics diagnostics;
};

// Its parts refer to one another, so it stays where it is made.
struct Plan {
  Plan(const Learnt& from, const Target& target);
  Plan(const Plan&) = delete;
  Plan& operator=(const Plan&) = delete;

  const Learnt& learnt;
  trace::Definitions definitions;
  Imitation imitation;
  Communicators communicators;
  Files files;
  Factors factors;
  Wiring wiring;
  Itinerary itinerary;
  std::vector<Deal> deals;  // by round
};

}  // namespace foresim::grow
