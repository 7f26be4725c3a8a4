// For whom a call waited, and until when: Awaited in viewer/src/data/source.ts.
#pragma once

#include "web/query/survey.hpp"

namespace foresim::web {

struct Awaited {
  trace::Rank rank = 0;
  bool sends = true;  // or else it receives
  double until = 0;   // when it began to
};

// The other ends of all the messages that the call completes, as far as they were begun after its start.
std::vector<Awaited> find_awaited(const Survey& survey, CallId id);

}  // namespace foresim::web
