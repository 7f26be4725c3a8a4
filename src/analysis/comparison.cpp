#include "analysis/comparison.hpp"

#include <fmt/core.h>

#include <array>

#include "trace/names.hpp"

namespace foresim::analysis {
namespace {

using trace::Kind;

struct Collectives {
  std::uint64_t calls = 0;
  std::uint64_t bytes = 0;
};

struct Seconds {
  double between_calls = 0;
  std::array<double, static_cast<std::size_t>(Kind::region) + 1> in_calls{};
};

// One rank's calls within the runtime, adding up their times as it goes.
class Walk {
 public:
  trace::Call call;
  std::uint64_t position = 0;
  Collectives collectives;

  Walk(trace::Reader& run, trace::Rank rank, Seconds& seconds)
      : definitions_(run.definitions()),
        cursor_(run.open(rank)),
        zero_(run.summary().start),
        total_(seconds) {}

  // Stops at the next call that every run of the program makes, or returns false.
  bool next() {
    while (!finalized_ && cursor_->next(call)) {
      position = read_++;
      const Kind kind = definitions_.kind_of(call);
      add(kind);
      if (call.count > 0 && kind != Kind::init && kind != Kind::io && !trace::is_empty_poll(call, kind))
        return true;
    }
    total_.between_calls += own_.between_calls;
    for (std::size_t kind = 0; kind < own_.in_calls.size(); ++kind)
      total_.in_calls[kind] += own_.in_calls[kind];
    own_ = {};
    return false;
  }

  const std::string& function() const { return definitions_.functions[call.function].name; }
  Duration clock() const { return read_ == 0 ? Duration::zero() : end_ - zero_; }

 private:
  void add(Kind kind) {
    own_.between_calls += to_seconds(call.start - (position == 0 ? definitions_.beginning(call) : end_));
    finalized_ = kind == Kind::finalize;
    end_ = finalized_ ? call.start : call.end();
    own_.in_calls[static_cast<std::size_t>(kind)] += to_seconds(end_ - call.start);
    if (kind == Kind::init) own_ = {};
    for (const trace::Operation& operation : call.operations) {
      const bool is_collective = operation.action == trace::Action::collective;
      collectives.calls += is_collective ? 1 : 0;
      if (is_collective || operation.is_share()) collectives.bytes += operation.bytes.count();
    }
  }

  const trace::Definitions& definitions_;
  std::unique_ptr<trace::Cursor> cursor_;
  Duration zero_;
  Seconds& total_;
  Seconds own_;
  Duration end_{};
  std::uint64_t read_ = 0;
  bool finalized_ = false;
};

// Returns false if the two come to different calls.
bool walk_in_step(Walk& reference, Walk& other, trace::Rank rank, Duration limit,
                  const trace::Definitions& definitions, std::optional<Drift>& drift) {
  for (;;) {
    const bool more = reference.next();
    if (more != other.next()) return false;
    if (!more) return true;
    if (reference.function() != other.function()) return false;
    const TimePair end{reference.clock(), other.clock()};
    if (std::chrono::abs(end.difference()) > limit && (!drift || end.reference < drift->end.reference)) {
      drift = {rank, reference.position, trace::describe(reference.call, definitions), end};
    }
  }
}

}  // namespace

Comparison compare(trace::Reader& reference, trace::Reader& other, double threshold) {
  const trace::Definitions& definitions = reference.definitions();
  Comparison comparison{
      .runtime = {reference.summary().runtime, other.summary().runtime},
      .messages = {reference.summary().messages, other.summary().messages},
      .message_bytes = {reference.summary().message_bytes.count(), other.summary().message_bytes.count()}};
  std::array<Seconds, 2> seconds;
  for (trace::Rank rank = 0; rank < definitions.ranks; ++rank) {
    Walk first(reference, rank, seconds[0]);
    Walk second(other, rank, seconds[1]);
    const Duration limit = scaled(comparison.runtime.reference, threshold);
    if (!walk_in_step(first, second, rank, limit, definitions, comparison.drift) &&
        comparison.diagnostics.empty()) {
      comparison.diagnostics.push_back(Diagnostic::warning(
          "different_calls",
          fmt::format("the runs make different calls, first on rank {} at call {}; drift is looked for only "
                      "before such a place",
                      rank, first.position)));
    }
    while (first.next()) {
    }
    while (second.next()) {
    }
    comparison.by_rank.push_back({first.clock(), second.clock()});
    comparison.collectives.reference += first.collectives.calls;
    comparison.collectives.other += second.collectives.calls;
    comparison.collective_bytes.reference += first.collectives.bytes;
    comparison.collective_bytes.other += second.collectives.bytes;
  }

  const auto add_kind = [&](std::string_view name, double in_reference, double in_other) {
    if (in_reference + in_other == 0) return;
    comparison.by_kind[std::string(name)] = {from_seconds(in_reference / definitions.ranks),
                                             from_seconds(in_other / definitions.ranks)};
  };
  add_kind("computing", seconds[0].between_calls, seconds[1].between_calls);
  for (std::size_t kind = 0; kind < seconds[0].in_calls.size(); ++kind) {
    add_kind(trace::name_of(static_cast<Kind>(kind)), seconds[0].in_calls[kind], seconds[1].in_calls[kind]);
  }
  return comparison;
}

}  // namespace foresim::analysis
