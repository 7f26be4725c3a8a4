// The calls of a trace whose steps repeat, with those steps gone through a number of times.
#pragma once

#include "trace/stream.hpp"

namespace foresim::steps {

class Unrolled final : public trace::Source {
 public:
  // `folded` must outlive it. Its times are not kept, so the result has no clock.
  Unrolled(trace::Source& folded, std::uint64_t passes);

  const trace::Definitions& definitions() const override { return definitions_; }
  std::unique_ptr<trace::Cursor> open(trace::Rank rank) override;

 private:
  trace::Source& folded_;
  std::uint64_t passes_;
  trace::Definitions definitions_;
};

// Of all ranks, in one pass.
double calls_in_a_pass(const trace::Repeat& repeat);

// Throws InputError if all passes together are more calls than can be written down or shown.
void check_can_be_unrolled(const trace::Repeat& repeat, const char* mend);

}  // namespace foresim::steps
