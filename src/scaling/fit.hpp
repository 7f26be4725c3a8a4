// Chooses a law for one part of the time by leave-one-out cross-validation. docs/scaling.md has the method.
#pragma once

#include <span>
#include <vector>

#include "scaling/law.hpp"

namespace foresim::scaling {

// A part's errors count relative to it, or to this share of the runtime if that is more.
inline constexpr double least_share_of_runtime = 0.02;

struct Sample {
  Setting setting;
  double seconds = 0;  // of the part
  double runtime = 0;  // of the whole run; above 0
};

struct Fit {
  struct Rival {
    Law law;
    double weight = 0;  // all add up to 1
  };

  Law law;
  // The part is next to nothing on one rank, as communication is, and the law is for two or more.
  bool absent_on_one_rank = false;
  std::vector<double> misses;  // for each sample, in seconds, when the others predict it
  double error = 0;            // the root of their mean square, as a fraction
  std::vector<Rival> rivals;   // the laws that the runs allow, this one among them

  double at(Setting setting) const { return absent_on_one_rank && setting.ranks == 1 ? 0 : law.at(setting); }
  // The time below which this share of the rivals' weight predicts.
  double quantile(Setting setting, double share) const;
};

// Only waiting is expected to level off as 1 - 1/p does.
enum class Nature : bool { busy, waiting };

// Takes four samples or more.
Fit fit_law(std::span<const Sample> samples, Nature nature = Nature::busy);

}  // namespace foresim::scaling
