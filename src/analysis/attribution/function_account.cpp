#include "analysis/attribution/function_account.hpp"

#include <algorithm>
#include <map>

namespace foresim::analysis {
namespace {

using SecondsByFunction = std::map<FunctionId, double>;

ProgramFunctions::Share greatest_in(const SecondsByFunction& times, double whole) {
  ProgramFunctions::Share most;
  for (const auto& [function, seconds] : times) {
    if (function != no_function && seconds > most.share) most = {function, seconds};
  }
  return {most.function, whole > 0 ? std::min(most.share / whole, 1.0) : 0};
}

}  // namespace

void FunctionAccount::close(Analysis& analysis) const {
  std::vector<Entry> entries;
  entries.reserve(times_.size());
  for (const auto& [key, time] : times_) entries.push_back({key.first, key.second, to_seconds(time)});
  // So that the sums round alike in every run.
  std::ranges::sort(entries, {}, [](const Entry& entry) { return std::pair(entry.spot, entry.profile); });
  list_functions(entries, analysis);
  name_work(entries, analysis);
}

void FunctionAccount::list_functions(const std::vector<Entry>& entries, Analysis& analysis) const {
  std::vector<double> by_profile(definitions_.profiles.size());
  for (const Entry& entry : entries) by_profile[entry.profile - 1] += entry.seconds / definitions_.ranks;
  std::vector<double> by_frame(definitions_.frames.size() + 1);
  std::vector<double> own(functions_.size());
  for (std::size_t place = 0; place < by_profile.size(); ++place) {
    double total = 0;
    for (const trace::Samples& samples : definitions_.profiles[place]) total += samples.count;
    for (const auto [frame, count] : definitions_.profiles[place]) {
      by_frame[frame] += by_profile[place] * count / total;
      own[functions_.charged_for(frame)] += by_profile[place] * count / total;
    }
  }
  const std::vector<double> below = functions_.with_callees(by_frame);
  std::vector<bool> is_outermost(functions_.size());
  for (std::uint32_t frame = 1; frame <= definitions_.frames.size(); ++frame) {
    if (definitions_.frames[frame - 1].caller == 0) is_outermost[functions_.function_of(frame)] = true;
  }
  for (FunctionId id = 1; id < functions_.size(); ++id) {
    if (below[id] > 0)
      analysis.functions.push_back(
          {id, functions_.name_of(id), from_seconds(own[id]), from_seconds(below[id]), is_outermost[id]});
  }
  std::ranges::stable_sort(analysis.functions, std::greater{}, &FunctionTime::compute);
}

void FunctionAccount::name_work(const std::vector<Entry>& entries, Analysis& analysis) const {
  std::vector<std::vector<ProgramFunctions::Share>> shares(definitions_.profiles.size() + 1);
  const auto add = [&](const Entry& entry, double factor, SecondsByFunction& times) {
    if (shares[entry.profile].empty()) shares[entry.profile] = functions_.shares_in(entry.profile);
    for (const auto [function, share] : shares[entry.profile])
      times[function] += factor * share * entry.seconds;
  };
  std::vector<SecondsByFunction> means(analysis.sites.size());
  for (const Entry& entry : entries)
    add(entry, 1.0 / definitions_.ranks, means[analysis.spots[entry.spot].site]);
  for (std::size_t id = 0; id < means.size(); ++id) {
    CallSite& site = analysis.sites[id];
    const auto [function, share] = greatest_in(means[id], to_seconds(site.mean.compute));
    site.work = {functions_.name_of(function), share};
  }
  for (auto entry = entries.begin(); entry != entries.end();) {
    const std::uint32_t id = entry->spot;
    Spot& spot = analysis.spots[id];
    SecondsByFunction extra;
    for (; entry != entries.end() && entry->spot == id; ++entry) add(*entry, 1, extra);
    for (auto& [function, seconds] : extra) seconds -= means[spot.site][function];
    const trace::TimeSplit& mean = analysis.sites[spot.site].mean;
    const auto [function, share] = greatest_in(extra, to_seconds(spot.busy - mean.compute - mean.sleep));
    if (share >= 0.5) spot.extra_in = function;
  }
}

}  // namespace foresim::analysis
