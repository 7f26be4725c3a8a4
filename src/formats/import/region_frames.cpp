#include "formats/import/region_frames.hpp"

#include <algorithm>
#include <numeric>

#include "formats/import/imported_trace.hpp"

namespace foresim::formats {
namespace {

// Regions that are entered and never left would otherwise use memory without end.
constexpr std::size_t deepest_regions = 256;
constexpr std::size_t most_region_frames = 1U << 18U;

}  // namespace

RegionFrames::Labels RegionFrames::follow(ImportedTrace& trace, trace::Rank rank, const trace::Call& call) {
  const bool is_mark = trace.definitions().kind_of(call) == trace::Kind::region;
  if (rank >= std::ssize(ranks_)) {
    if (!is_mark) return {call.path};
    ranks_.resize(rank + 1);
  }
  std::vector<Open>& open = ranks_[rank];
  const std::uint32_t frame = open.empty() ? 0 : open.back().frame;
  Labels labels{call.path == 0 && call.site == 0 && call.thread == 0 && !is_mark ? frame : call.path};
  if (const Duration work = call.work + call.inner_work; frame != 0 && work > Duration::zero()) {
    std::vector<trace::Profile>& profiles = trace.definitions().profiles;
    const auto [known, added] = profiles_.try_emplace(frame, profiles.size() + 1);
    if (added) profiles.push_back({{frame}});
    labels.profile = known->second;
    seconds_.resize(profiles.size());
    seconds_[labels.profile - 1] += to_seconds(work);
  }
  if (is_mark) mark(trace, open, call);
  return labels;
}

void RegionFrames::mark(ImportedTrace& trace, std::vector<Open>& open, const trace::Call& call) {
  for (const trace::Operation& operation : call.operations) {
    if (operation.action == trace::Action::leave) {
      const auto left = std::ranges::find(open.rbegin(), open.rend(), call.function, &Open::function);
      if (left != open.rend()) open.erase(std::prev(left.base()), open.end());
    }
    if (operation.action != trace::Action::enter || open.size() == deepest_regions) continue;
    const auto [site, added] = sites_.try_emplace(call.function);
    if (added) site->second = trace.site({trace.definitions().functions[call.function].name});
    const std::uint32_t outer = open.empty() ? 0 : open.back().frame;
    const bool has_room = trace.definitions().frames.size() < most_region_frames;
    open.push_back({call.function, has_room ? trace.frame({site->second, outer}) : outer});
  }
}

void RegionFrames::weigh(std::vector<trace::Profile>& profiles) const {
  const double total = std::accumulate(seconds_.begin(), seconds_.end(), 0.0);
  for (std::size_t place = 0; place < seconds_.size(); ++place) {
    if (seconds_[place] > 0)
      profiles[place][0].count = 1 + static_cast<std::uint32_t>(1e6 * seconds_[place] / total);
  }
}

}  // namespace foresim::formats
