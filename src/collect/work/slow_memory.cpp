#include "collect/work/slow_memory.hpp"

#include <algorithm>
#include <cmath>

#include "containers/median.hpp"

namespace foresim::collect {
namespace {

constexpr std::size_t least_probes = 3;
constexpr std::size_t most_probes = 1024;
constexpr double clearly_slow_probe = 1.15;
// One rank may follow its probes so much more closely than another does.
constexpr double margin_of_sensitivity = 1.5;

// Each as a multiple of the lower quartile, which is a usual rank's even if half of them are slow.
std::map<trace::Rank, double> against_the_usual(std::map<trace::Rank, double> values) {
  std::vector<double> all;
  all.reserve(values.size());
  for (const auto& [rank, value] : values) all.push_back(value);
  const double usual = all.empty() ? 0 : quantile(all, 0.25);
  for (auto& [rank, value] : values) value = value > usual && usual > 0 ? value / usual : 1;
  return values;
}

double value_or_one(const std::map<trace::Rank, double>& values, trace::Rank rank) {
  const auto found = values.find(rank);
  return found != values.end() ? found->second : 1;
}

// A probe does nothing but fetch, so real work follows it only in part. The other slow ranks show how far.
double most_sensitivity(trace::Rank rank, const std::map<trace::Rank, double>& times,
                        const std::map<trace::Rank, double>& probes) {
  double most = -1;
  for (const auto& [other, time] : times) {
    const double probe = value_or_one(probes, other);
    if (other != rank && probe > clearly_slow_probe) most = std::max(most, std::log(time) / std::log(probe));
  }
  return most < 0 ? 1 : std::min(margin_of_sensitivity * most, 1.0);
}

}  // namespace

void SlowMemory::survey(const Stretch& stretch) {
  Kind& kind = kinds_[stretch.kind];
  Share& share = kind.ranks[stretch.rank];
  if (stretch.touched > 0) share.touched.add(stretch.touched);
  if (stretch.conditions == 0) share.times.add(stretch.time);
  if (stretch.memory_probe == 0) return;
  kind.was_probed = true;
  if (std::vector<double>& probes = probes_[stretch.rank]; probes.size() < most_probes)
    probes.push_back(stretch.memory_probe);
}

void SlowMemory::end_survey() {
  std::map<trace::Rank, double> probes;
  for (const auto& [rank, times] : probes_) {
    if (times.size() >= least_probes) probes[rank] = median(times);
  }
  probes = against_the_usual(probes);
  absl::erase_if(kinds_, [](const auto& entry) { return !entry.second.was_probed; });
  for (auto& [name, kind] : kinds_) find_slowness(kind, probes);
}

void SlowMemory::find_slowness(Kind& kind, const std::map<trace::Rank, double>& probes) {
  std::map<trace::Rank, double> times;
  std::map<trace::Rank, double> bytes;
  for (const auto& [rank, share] : kind.ranks) {
    if (share.times.sum > 0) times[rank] = share.times.mean();
    if (share.touched.count > 0) bytes[rank] = share.touched.mean();
  }
  bytes = against_the_usual(bytes);
  double measured = 0;
  double corrected = 0;
  times = against_the_usual(times);
  for (const auto& [rank, time] : times) {
    Share& share = kind.ranks[rank];
    double excuse = value_or_one(probes, rank);
    if (excuse > clearly_slow_probe) excuse = std::pow(excuse, most_sensitivity(rank, times, probes));
    share.slowness = std::clamp(time / value_or_one(bytes, rank), 1.0, excuse);
    measured += share.times.sum;
    corrected += share.times.sum / share.slowness;
  }
  for (auto& [rank, share] : kind.ranks) share.slowness *= measured > 0 ? corrected / measured : 1;
}

double SlowMemory::slowness_of(const Stretch& stretch) const {
  const auto kind = kinds_.find(stretch.kind);
  if (kind == kinds_.end()) return 1;
  const auto share = kind->second.ranks.find(stretch.rank);
  return share != kind->second.ranks.end() ? share->second.slowness : 1;
}

}  // namespace foresim::collect
