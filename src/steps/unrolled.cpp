#include "steps/unrolled.hpp"

#include <algorithm>

#include "errors/input_error.hpp"
#include "trace/reader.hpp"

namespace foresim::steps {
namespace {

class UnrolledCursor final : public trace::Cursor {
 public:
  UnrolledCursor(trace::Source& folded, trace::Rank rank, std::uint64_t passes)
      : folded_(folded),
        repeated_(folded.definitions().repeat.calls[rank]),
        cursor_(folded.open(rank)),
        rank_(rank),
        passes_left_(repeated_.first == repeated_.end ? 0 : passes - 1) {}

  bool next(trace::Call& call) override {
    if (index_ == repeated_.end && passes_left_ > 0) go_back(call);
    if (!cursor_->next(call)) return false;
    ++index_;
    for (trace::Operation& operation : call.operations) {
      if (operation.request != trace::no_request) operation.request += earlier_requests_;
      operation.flags &= ~trace::Flag::linked;
      operation.sent = {};
    }
    return true;
  }

 private:
  void go_back(trace::Call& scratch) {
    --passes_left_;
    earlier_requests_ += repeated_.requests;
    index_ = 0;
    if (auto* file = dynamic_cast<trace::Reader*>(&folded_)) {
      if (!start_) {
        const std::vector<trace::Stretch> stretches = file->stretches(rank_);
        const auto found =
            std::ranges::upper_bound(stretches, repeated_.first, {}, &trace::Stretch::first_call);
        const auto stretch =
            static_cast<std::size_t>(std::max<std::ptrdiff_t>(found - stretches.begin() - 1, 0));
        start_ = {stretch, stretches[stretch].first_call};
      }
      cursor_ = file->open_at(rank_, start_->first);
      index_ = start_->second;
    } else {
      cursor_ = folded_.open(rank_);
    }
    while (index_ < repeated_.first && cursor_->next(scratch)) ++index_;
  }

  trace::Source& folded_;
  const trace::RepeatedCalls& repeated_;
  std::unique_ptr<trace::Cursor> cursor_;
  trace::Rank rank_;
  std::uint64_t passes_left_;
  std::uint64_t index_ = 0;
  std::uint64_t earlier_requests_ = 0;
  std::optional<std::pair<std::size_t, std::uint64_t>>
      start_;  // the stretch with a pass's first call, and its own first
};

}  // namespace

Unrolled::Unrolled(trace::Source& folded, std::uint64_t passes)
    : folded_(folded), passes_(passes), definitions_(folded.definitions()) {
  definitions_.repeat = {};
  definitions_.timed = false;
}

std::unique_ptr<trace::Cursor> Unrolled::open(trace::Rank rank) {
  return std::make_unique<UnrolledCursor>(folded_, rank, passes_);
}

double calls_in_a_pass(const trace::Repeat& repeat) {
  double calls = 0;
  for (const trace::RepeatedCalls& of_rank : repeat.calls)
    calls += static_cast<double>(of_rank.end - of_rank.first);
  return calls;
}

void check_can_be_unrolled(const trace::Repeat& repeat, const char* mend) {
  constexpr double most_calls = 1e9;
  const double calls = calls_in_a_pass(repeat) * static_cast<double>(repeat.passes);
  if (calls <= most_calls) return;
  throw InputError(
      "the {} repeated steps of this run are {:.2g} calls, and at most {:.0g} can be written out; {}",
      repeat.passes * repeat.steps, calls, most_calls, mend);
}

}  // namespace foresim::steps
