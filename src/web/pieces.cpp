#include "web/pieces.hpp"

#include <algorithm>

#include "trace/summary.hpp"

namespace foresim::web {

Activity activity_of(trace::Kind kind) {
  using trace::Kind;
  switch (kind) {
    case Kind::send:
    case Kind::receive:
    case Kind::wait:
    case Kind::one_sided: return Activity::message;
    case Kind::collective:
    case Kind::communicator: return Activity::collective;
    case Kind::io: return Activity::io;
    case Kind::region: return Activity::computing;
    default: return Activity::other;
  }
}

Pieces pieces_of(const trace::Call& call, trace::Kind kind, Duration previous_end, Duration run_end) {
  const trace::TimeSplit whole = trace::split_time(call, kind, std::min(previous_end, call.start));
  Duration waiting = whole.wait;
  Duration rest = whole.communication + whole.io;
  if (kind == trace::Kind::finalize) {
    // As in the totals, a rank that is done waits for the last one.
    waiting = std::clamp(run_end - call.start, Duration::zero(), call.duration);
    rest = call.duration - waiting;
  }
  return {{{Activity::computing, whole.total() - call.duration - whole.core_wait - whole.sleep},
           {Activity::no_core, whole.core_wait},
           {Activity::asleep, whole.sleep},
           {Activity::waiting, waiting},
           {Activity::computing, call.duration - waiting - rest},
           {activity_of(kind), rest}}};
}

}  // namespace foresim::web
