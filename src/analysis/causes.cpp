#include "analysis/causes.hpp"

#include <algorithm>
#include <map>

namespace foresim::analysis {

std::vector<CommonCause> common_causes(const Analysis& analysis) {
  std::vector<CommonCause> common;
  std::map<std::tuple<WaitState, SiteId, SiteId, Activity>, std::size_t> places;
  for (const Cause& cause : analysis.causes) {
    const Spot& spot = analysis.spots[cause.spot];
    const auto [place, first] =
        places.try_emplace({cause.state, cause.waiting_in, spot.site, cause.activity}, common.size());
    if (first)
      common.push_back({cause.state, cause.waiting_in, spot.site, cause.activity, {}, spot.rank, cause.time});
    common[place->second].time += cause.time;
  }
  std::ranges::stable_sort(common, std::greater{}, &CommonCause::time);
  return common;
}

}  // namespace foresim::analysis
