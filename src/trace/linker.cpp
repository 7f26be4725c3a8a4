#include "trace/linker.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <optional>

#include "errors/input_error.hpp"
#include "trace/walk.hpp"

namespace foresim::trace {
namespace {

struct LinkedRank : WalkedRank {
  std::optional<Duration> previous_end;
};

class Linker : public Walk<Linker, PlainPost, LinkedRank> {
 public:
  Linker(Source& source, Sink* output)
      : Walk(source, source.definitions().timed ? Times::measured : Times::absent),
        tally_(definitions(), output) {}

  Summary run() {
    walk();
    Summary summary = tally_.summary(partners().unmatched_messages());
    if (near_misses_ > 0) {
      summary.diagnostics.push_back(
          Diagnostic::info("clock_skew_assumed",
                           fmt::format("long calls that end just before their partners come are taken to "
                                       "have waited for them, by clocks that differ ({} of them)",
                                       near_misses_),
                           near_misses_));
    }
    return summary;
  }

 private:
  friend Walk;

  bool on_read(Rank rank) {
    LinkedRank& state = ranks()[rank];
    Call& call = state.call;
    const Duration own_time = call.recorded_time();
    call.waited = {};
    if (!definitions().timed) {
      // A replay keeps the time of file calls and unmodelled ones, which a grown trace has from its
      // recording.
      const bool keeps_time = definitions().provenance == Provenance::grown &&
                              (call.unmodelled || definitions().kind_of(call) == Kind::io);
      give_times(rank, state.previous_end.value_or(Duration::zero()), keeps_time ? own_time : Duration{},
                 call);
    } else if (state.previous_end && call.start < *state.previous_end) {
      call.duration = std::max(call.end() - *state.previous_end, Duration::zero());
      call.start = *state.previous_end;
    }
    return true;
  }

  void give_times(Rank rank, Duration previous_end, Duration own_time, Call& call) const {
    // The parts are checked first, since their sum could overflow.
    if (std::max({call.work, call.sleep, call.core_wait, call.inner_work}) <= max_time) {
      call.start = previous_end + call.gap();
      call.duration = call.inner_work + std::clamp(own_time, Duration::zero(), max_time);
      if (call.end() <= max_time) return;
    }
    throw InputError("rank {} works for more than the limit of 20 days{}", rank,
                     definitions().work_in_flops
                         ? " at a flop a nanosecond; simulate it on a platform with a higher nodes.flop_rate"
                         : "");
  }

  PlainPost on_start(Rank rank) { return {ranks()[rank].call.start, ranks()[rank].index, rank}; }

  void on_end(Rank rank, std::span<const Outcome<PlainPost>> outcomes) {
    LinkedRank& state = ranks()[rank];
    Call& call = state.call;
    for (std::size_t place = 0; place < outcomes.size() && !call.unfinished; ++place) {
      const Outcome<PlainPost>& outcome = outcomes[place];
      if (outcome.binding && outcome.soonest > call.end()) call.duration = outcome.soonest - call.start;
      Operation& operation = call.operations[state.endings[place].operation];
      if (outcome.role == Role::receiver && outcome.partner.made() && !operation.is_one_sided())
        operation.link_to(outcome.partner.rank, {outcome.partner.call, outcome.partner.time});
    }
    const Duration grace = call.unfinished ? Duration::zero() : grace_of(call);
    for (const Duration end = call.end(); const Outcome<PlainPost>& outcome : outcomes) {
      if (outcome.partner.time <= call.end() || outcome.partner.time > end + grace) continue;
      near_misses_ += call.end() == end ? 1 : 0;
      call.duration = outcome.partner.time - call.start;
    }
    for (const Outcome<PlainPost>& outcome : outcomes) {
      if (outcome.partner.time <= call.end())
        call.waited = std::max(call.waited, outcome.partner.time - call.start);
    }
    if (call.unfinished) call.waited = call.duration;
    tally_.append(rank, call);
    state.previous_end = call.end();
  }

  void on_last(Rank rank) { ranks()[rank] = {}; }
  static void on_turn(Duration /*now*/) {}

  Tally tally_;
  std::uint64_t near_misses_ = 0;
};

}  // namespace

Summary link(Source& source, Sink* output) { return Linker(source, output).run(); }

}  // namespace foresim::trace
