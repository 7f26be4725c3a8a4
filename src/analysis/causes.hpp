// An analysis's causes of waiting, with those that differ only in the rank taken together.
#pragma once

#include "analysis/analyze.hpp"

namespace foresim::analysis {

struct CommonCause {
  WaitState state = WaitState::late_sender;
  SiteId waiting_in = 0;
  SiteId site = 0;
  Activity activity = Activity::compute;
  Duration time{};
  trace::Rank rank = 0;  // that has the most of it
  Duration rank_time{};
};

// The longest first.
std::vector<CommonCause> common_causes(const Analysis& analysis);

}  // namespace foresim::analysis
