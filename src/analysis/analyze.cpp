#include "analysis/analyze.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "analysis/attribution/attribution.hpp"
#include "errors/input_error.hpp"
#include "errors/suggestion.hpp"
#include "trace/run_diagnostics.hpp"
#include "units/format.hpp"

namespace foresim::analysis {
namespace {

Attribution::Bounds bounds_of(const Scope& scope, const trace::Definitions& definitions,
                              const trace::Summary& summary) {
  const Duration begin = scope.begin.value_or(Duration::zero());
  const Duration end = std::min(scope.end.value_or(Duration::max()), summary.runtime);
  if ((scope.begin || scope.end) && (begin < Duration::zero() || begin >= end)) {
    throw InputError("the window from {} to {} holds nothing of the run, which lasts {}", to_text(begin),
                     to_text(scope.end.value_or(summary.runtime)), to_text(summary.runtime));
  }
  Attribution::Bounds bounds{.begin = summary.start + begin, .end = summary.start + end};
  if (!scope.region.empty()) bounds.in_scope = functions_of_region(definitions, scope.region);
  return bounds;
}

template <typename Part>
Duration mean_over(const std::vector<RankTime>& ranks, Part part) {
  __extension__ __int128 sum = 0;
  for (const RankTime& rank : ranks) sum += part(rank).count();
  return Duration{static_cast<std::int64_t>(sum / std::ssize(ranks))};
}

// A rank that made no call, or spent less time in the region than another, waits for the rest.
void fill_up(Analysis& analysis) {
  const auto rest = [&](const RankTime& rank) { return analysis.runtime - rank.split.total(); };
  analysis.waits[static_cast<std::size_t>(WaitState::finish)] += mean_over(analysis.ranks, rest);
  for (RankTime& rank : analysis.ranks) rank.split.wait += rest(rank);
  for (const auto part : activity_parts)
    analysis.mean.*part = mean_over(analysis.ranks, [&](const RankTime& rank) { return rank.split.*part; });
  analysis.mean.wait += analysis.runtime - analysis.mean.total();
  analysis.overlap = mean_over(analysis.ranks, [](const RankTime& rank) { return rank.overlap; });
}

void rate(Analysis& analysis) {
  Duration most{};
  for (const RankTime& rank : analysis.ranks) most = std::max(most, rank.split.compute);
  analysis.ideal_runtime = std::clamp(analysis.ideal_runtime, most, std::max(most, analysis.runtime));
  const auto ratio = [](Duration part, Duration whole) {
    return whole == Duration::zero() ? 1 : to_seconds(part) / to_seconds(whole);
  };
  analysis.efficiency = {.parallel = ratio(analysis.mean.compute, analysis.runtime),
                         .load_balance = ratio(analysis.mean.compute, most),
                         .communication = ratio(most, analysis.runtime),
                         .serialisation = ratio(most, analysis.ideal_runtime),
                         .transfer = ratio(analysis.ideal_runtime, analysis.runtime)};
}

Granularity granularity_of(const Analysis& analysis) {
  Granularity grain;
  const trace::TimeSplit& mean = analysis.mean;
  if (const auto transfers = static_cast<double>(analysis.traffic.messages + analysis.traffic.collectives);
      transfers > 0)
    grain.work_a_transfer = scaled(mean.compute, static_cast<double>(analysis.ranks.size()) / transfers);
  if (mean.communication > Duration::zero())
    grain.compute_to_communication = to_seconds(mean.compute) / to_seconds(mean.communication);
  return grain;
}

// A core that is lost inside a call goes unrecorded, so the time without one may be small where ranks yield.
bool is_crowded(const trace::Definitions& definitions, const trace::Summary& summary) {
  if (definitions.provenance != trace::Provenance::recorded) return false;
  if (definitions.crowding) return true;
  const Duration lost = summary.mean.core_wait;
  return lost > summary.mean.compute / 10 && lost > summary.runtime / 200;
}

void note_early_end(Analysis& analysis, const trace::Summary& summary, const Attribution::Bounds& bounds) {
  analysis.early_end = describe_places(summary.early_end);
  analysis.early_end.insert(analysis.early_end.begin(), describe_ending(summary));
  Duration first = bounds.end;
  for (const trace::LastPlace& place : summary.early_end.ranks) {
    if (place.state == trace::LastPlace::State::in_call || place.state == trace::LastPlace::State::polling)
      first = std::min(first, place.since);
  }
  // A job that is killed in the midst of its work loses only the moments that its launcher takes.
  if (bounds.end - first > (bounds.end - bounds.begin) / 10 ||
      (summary.early_end.deadlock && analysis.scope.whole()))
    analysis.stuck_since = std::max(first - summary.start, Duration::zero());
}

void add_diagnostics(Analysis& analysis, const trace::Definitions& definitions,
                     const trace::Summary& summary) {
  Diagnostics& all = analysis.diagnostics;
  if (!summary.complete) {
    all.push_back(
        Diagnostic::error("incomplete", describe_ending(summary) + ", and is analysed as far as it got"));
  }
  append(all, summary.diagnostics);
  if (!definitions.timed) {
    all.push_back(Diagnostic::warning(
        "no_clock", "the trace has no clock, so nobody waits in its collectives; simulate it"));
  }
  if (analysis.runtime == Duration::zero() && !analysis.scope.region.empty()) {
    all.push_back(Diagnostic::warning(
        "empty_region", fmt::format("no rank spent any time in \"{}\"", analysis.scope.region)));
  }
}

}  // namespace

std::string_view name_of(Activity activity) {
  static constexpr std::array names{"compute", "communication", "wait", "io", "core_wait", "sleep"};
  return names.at(static_cast<std::size_t>(activity));
}

std::string_view name_of(WaitState state) {
  static constexpr std::array names{"late_sender", "late_receiver", "collective", "finish",
                                    "polling",     "start",         "other"};
  return names.at(static_cast<std::size_t>(state));
}

std::vector<bool> functions_of_region(const trace::Definitions& definitions, const std::string& name) {
  std::vector<bool> matches;
  std::vector<std::string_view> known;
  for (const trace::Function& function : definitions.functions) {
    if (function.kind == trace::Kind::region) known.emplace_back(function.name);
    matches.push_back(function.kind == trace::Kind::region && function.name == name);
  }
  if (std::ranges::find(known, name) != known.end()) return matches;
  if (known.empty()) {
    throw InputError(
        "the trace has no regions; mark \"{}\" with foresim_enter and foresim_leave of foresim.h", name);
  }
  throw InputError("the trace has no region \"{}\"; {}", name, suggest(name, known));
}

Analysis analyze(trace::Source& run, const trace::Summary& summary, const Scope& scope,
                 const OnProgress& on_progress) {
  const trace::Definitions& definitions = run.definitions();
  const Attribution::Bounds bounds = bounds_of(scope, definitions, summary);
  Analysis analysis{
      .scope = scope, .provenance = definitions.provenance, .crowded = is_crowded(definitions, summary)};
  analysis.platform = definitions.simulated_on.platform;
  analysis.platform_settings = definitions.simulated_on.overrides;
  Attribution(run, summary, bounds, on_progress).run(analysis);
  if (scope.region.empty()) analysis.runtime = bounds.end - bounds.begin;
  for (const RankTime& rank : analysis.ranks)
    analysis.runtime = std::max(analysis.runtime, rank.split.total());
  fill_up(analysis);
  rate(analysis);
  analysis.granularity = granularity_of(analysis);
  if (!summary.complete) note_early_end(analysis, summary, bounds);
  add_diagnostics(analysis, definitions, summary);
  return analysis;
}

}  // namespace foresim::analysis
