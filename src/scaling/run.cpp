#include "scaling/run.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <tuple>
#include "trace/properties.hpp"

namespace foresim::scaling {

Parts parts_of(const trace::Summary& summary) {
  const trace::TimeSplit& mean = summary.mean;
  return {to_seconds(mean.compute), to_seconds(mean.communication), to_seconds(mean.all_waiting()),
          to_seconds(mean.io)};
}

std::vector<Run> merge_repeats(std::vector<Run> runs) {
  std::map<std::string, std::size_t> order;
  std::map<std::tuple<std::size_t, double, double>, std::vector<Run>> groups;
  for (Run& run : runs) {
    const std::size_t platform = order.try_emplace(run.platform, order.size()).first->second;
    groups[{platform, run.setting().size, run.ranks}].push_back(std::move(run));
  }
  std::vector<Run> merged;
  for (auto& [key, repeats] : groups) {
    std::ranges::sort(repeats, {}, &Run::runtime);
    Run& run = merged.emplace_back(repeats[(repeats.size() - 1) / 2]);
    const Run& other = repeats[repeats.size() / 2];
    for (std::size_t part = 0; part < run.parts.size(); ++part)
      run.parts[part] = std::midpoint(run.parts[part], other.parts[part]);
    run.memory_wait = std::midpoint(run.memory_wait, other.memory_wait);
  }
  return merged;
}

std::string crowding_of(const trace::Definitions& definitions, const trace::Summary& summary) {
  constexpr double most_core_wait = 0.1;
  if (definitions.provenance == trace::Provenance::recorded && definitions.crowding)
    return describe(*definitions.crowding);
  const double share = summary.share_of(summary.mean.core_wait);
  if (share < most_core_wait) return {};
  return fmt::format("{} ranks spent {:.0f}% of their time waiting for a free core", definitions.ranks,
                     100 * share);
}

std::string why_crowded(std::span<const Run> runs) {
  const auto crowded =
      std::find_if(runs.rbegin(), runs.rend(), [](const Run& run) { return !run.crowding.empty(); });
  if (crowded == runs.rend()) return {};
  return crowded->crowding +
         ", so these times show a crowded machine more than the program; simulating them on a platform with "
         "a "
         "core for each rank gives a cluster's";
}

}  // namespace foresim::scaling
