#include "grow/factors.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "grow/laws.hpp"

namespace foresim::grow {
namespace {

// How far recordings stray from a true law: by rounding to whole cells, and by the machine's drift.
constexpr double noise_of_sizes = 0.02;
constexpr double noise_of_counts = 0.002;
constexpr double noise_of_work = 0.05;
// Fewer ranks have larger parts, which caches treat differently.
constexpr double noise_of_a_doubling = 0.04;
// Seconds that a stretch gains from other ranks' having had its core.
constexpr double noise_of_a_crowd = 1e-6;
constexpr double noise_of_a_short_stretch = 0.4;
constexpr double noise_of_a_long_stretch = 0.1;
constexpr double seconds_of_a_long_stretch = 1e-3;
constexpr double noise_of_footprints = 0.1;
// No stretch is measured closer than this.
constexpr double least_seconds = 1e-7;

// Whether a value rises with every count of ranks, or falls, and by enough. Values are by ranks.
bool changes_steadily(const std::map<Rank, double>& values) {
  if (values.size() < 2) return false;
  const double change = std::log(values.rbegin()->second / values.begin()->second);
  const auto turns = [&](const auto& one, const auto& next) {
    return !((next.second - one.second) * change > 0);
  };
  return std::abs(change) > (values.size() > 2 ? 0.03 : 0.2) &&
         std::ranges::adjacent_find(values, turns) == values.end();
}

double noise_of_one(double seconds) {
  return std::lerp(noise_of_a_long_stretch, noise_of_a_short_stretch,
                   1 / (1 + seconds / seconds_of_a_long_stretch));
}

// The values that the recordings have of one quantity.
class Series {
 public:
  void add(const Setting& setting, Observation observation) {
    settings_.push_back(setting);
    observations_.push_back(observation);
  }

  bool has_several_counts() const {
    return std::ranges::any_of(
        settings_, [&](const Setting& setting) { return setting.ranks != settings_.front().ranks; });
  }
  std::span<const Setting> settings() const { return settings_; }
  std::span<const Observation> observations() const { return observations_; }

  template <typename Consider>
  Trend trend(const Setting& target, Consider consider_laws) const {
    std::vector<Setting> all = settings_;
    all.push_back(target);
    Trend found(observations_);
    consider_laws(found, all);
    return found;
  }

 private:
  std::vector<Setting> settings_;
  std::vector<Observation> observations_;
};

class Fitter {
 public:
  Fitter(const Example& example, const Kinds& kinds, std::span<const Evidence> evidence, Scaling scaling,
         const Imitation& imitation)
      : example_(example),
        kinds_(kinds),
        all_(evidence),
        scaling_(scaling),
        imitation_(imitation),
        // Recordings under one kind of scaling say nothing of the other.
        evidence_(scaling_in(evidence) == scaling ? evidence : evidence.first(1)) {
    for (int role = 0; role < std::ssize(imitation.grown().roles()); ++role)
      ghosts_.push_back(find_ghosts(role));
  }

  Factors factors(const Communicators& communicators) const {
    Factors factors;
    for (const SizeKind& kind : kinds_.sizes) factors.sizes.push_back(size_factor(kind, communicators));
    double seconds = 0;
    double recorded_seconds = 0;
    for (const WorkKind& kind : kinds_.work) {
      const Trend::Estimate estimate = work_factor(kind);
      const double weight = estimate.factor * evidence_.front().work.at(kind.names.front()).seconds;
      factors.work.push_back(estimate.factor);
      factors.doubt_of_work += weight * estimate.doubt;
      seconds += weight;
      recorded_seconds += weight / estimate.factor;
    }
    if (seconds > 0) {
      factors.doubt_of_work /= seconds;
      factors.rare_work = seconds / recorded_seconds;
    }
    for (int role = 0; role < std::ssize(ghosts_); ++role)
      factors.footprints.push_back(
          share_factor(role, noise_of_footprints, [&](const Evidence& one) { return one.footprints[role]; }));
    for (const std::uint64_t name : changing_counts(all_))
      factors.counts[name] = count_factor(
          [&](const Evidence& one) { return one.counts.contains(name) ? one.counts.at(name) : 0; });
    factors.steps = count_factor([](const Evidence& one) { return static_cast<double>(one.steps); });
    if (example_.recording.pool) add_tasks(factors);
    return factors;
  }

 private:
  Setting setting_in(const Layout& layout, int role, double group = 1) const {
    const Grid& grid = layout.roles()[role].grid;
    // What a master does follows the number of those that it serves.
    return {static_cast<double>(is_fixed_role(all_, role) ? layout.roles()[largest_role()].grid.size()
                                                          : grid.size()),
            group, grid};
  }

  int largest_role() const {
    const std::vector<Role>& roles = imitation_.recorded().roles();
    return static_cast<int>(
        std::ranges::max_element(roles, {}, [](const Role& role) { return role.members.size(); }) -
        roles.begin());
  }

  // Under the narrowest name that the most recordings have.
  template <typename Add>
  Series series_under(const std::vector<std::uint64_t>& names, Add add) const {
    Series fullest;
    for (const std::uint64_t name : names) {
      Series series;
      add(series, evidence_.front(), name);
      for (std::size_t other = 1; other < evidence_.size() && !series.settings().empty(); ++other)
        add(series, evidence_[other], name);
      if (series.settings().size() > fullest.settings().size()) fullest = series;
    }
    return fullest;
  }

  Series sizes_of(const SizeKind& kind) const {
    return series_under(kind.names, [&](Series& series, const Evidence& one, std::uint64_t name) {
      const auto seen = one.sizes.find(name);
      if (seen == one.sizes.end() || seen->second.bytes == 0) return;
      series.add(setting_in(one.layout, kind.role, seen->second.group),
                 {seen->second.bytes / seen->second.count, noise_of_sizes});
    });
  }

  // One width for all faces, since each alone seldom shows it.
  Ghosts find_ghosts(int role) const {
    Ghosts none;
    for (int axis = 0; axis < most_axes; ++axis) {
      if (const double length = imitation_.proportions(role)[axis]; length > 0) none.lengths[axis] = length;
    }
    std::vector<std::tuple<Axes, double, Series>> faces;
    for (const SizeKind& kind : kinds_.sizes) {
      if (kind.role == role && kind.nature == SizeKind::Nature::face && std::has_single_bit(kind.axes))
        faces.emplace_back(kind.axes, evidence_.front().sizes.at(kind.names.front()).bytes, sizes_of(kind));
    }
    const auto misfit = [&](const Ghosts& ghosts) {
      double sum = 0;
      for (const auto& [axes, weight, series] : faces) {
        const auto level = [&, along = axes, &of = series](std::size_t at) {
          return std::log(of.observations()[at].value / ghosts.face(of.settings()[at].grid, along));
        };
        for (std::size_t at = 1; at < series.settings().size(); ++at)
          sum += weight * std::pow(level(at) - level(0), 2);
      }
      return sum;
    };
    constexpr int widths = 120;
    std::vector<Ghosts> tried;
    for (const auto along : {Ghosts::Along::all, Ghosts::Along::earlier, Ghosts::Along::later}) {
      for (int step = 0; step < widths; ++step) tried.push_back({none.lengths, std::pow(0.95, step), along});
    }
    const Ghosts best = std::ranges::min(tried, {}, misfit);
    return scaling_ == Scaling::strong && misfit(best) < misfit(none) / 2 ? best : none;
  }

  double size_factor(const SizeKind& kind, const Communicators& communicators) const {
    const Series series = sizes_of(kind);
    if (series.settings().empty()) return 1;
    const Index exchange = example_.recording.note(kind.sample).exchange;
    const trace::Operation& operation = example_.recording.operation(kind.sample);
    const int group = exchange != no_index
                          ? imitation_.grown().size_of(example_.structure.patterns[exchange].scope)
                      : operation.on_file() ? 1
                                            : communicators.grown_size(operation.communicator);
    return series
        .trend(setting_in(imitation_.grown(), kind.role, group),
               [&](Trend& trend, std::span<const Setting> settings) {
                 consider_laws_of_size(trend, settings, kind, scaling_, ghosts_[kind.role]);
               })
        .likeliest()
        .factor;
  }

  // As if its bytes had come from the caches that the example's came from, since that is reckoned apart.
  double seconds_at_one_footprint(const SeenWork& seen, const SeenWork& own) const {
    if (seen.memory_seconds == 0 || own.memory_seconds == 0) return seen.seconds;
    const auto pace = [&](const SeenWork& work) {
      return seconds_a_byte(example_.recording.definitions, work.footprint / work.memory_seconds, 0);
    };
    return seen.seconds + seen.memory_seconds * (pace(own) / pace(seen) - 1);
  }

  double slowness_of(const Evidence& one) const {
    double usual = 0;
    for (const Evidence& each : evidence_) {
      if (each.pace_of_caches == 0) return 1;
      usual += each.pace_of_caches / static_cast<double>(evidence_.size());
    }
    return one.pace_of_caches / usual;
  }

  std::optional<Observation> work_in(const Evidence& one, std::uint64_t name) const {
    const auto entry = one.work.find(name);
    if (entry == one.work.end()) return std::nullopt;
    const SeenWork& seen = entry->second;
    const SeenWork& own = evidence_.front().work.at(name);
    const double seconds = seconds_at_one_footprint(seen, own);
    const double value = seconds / seen.count + least_seconds;
    const double doublings = std::abs(std::log2(1.0 * one.layout.ranks() / example_.recording.size()));
    // No law is that steep, so other work lies between those calls there.
    if (std::abs(std::log2(value / (own.seconds / own.count + least_seconds))) > 1.5 + 3 * doublings)
      return std::nullopt;
    const double of_machine =
        std::hypot(noise_of_work, noise_of_a_doubling * doublings, noise_of_a_crowd / value);
    return Observation{value,
                       std::hypot(of_machine, noise_of_one(seconds / seen.calls) / std::sqrt(seen.calls)),
                       slowness_of(one)};
  }

  Trend::Estimate work_factor(const WorkKind& kind) const {
    const Series series =
        series_under(kind.names, [&](Series& found, const Evidence& one, std::uint64_t name) {
          if (const std::optional<Observation> work = work_in(one, name))
            found.add(setting_in(one.layout, kind.role), *work);
        });
    if (series.settings().empty()) return {};
    return estimate_work(series, kind.role, kind.is_serial ? 0 : series.observations().front().value);
  }

  Trend::Estimate estimate_work(const Series& series, int role, double seconds) const {
    const Trend trend = series.trend(
        setting_in(imitation_.grown(), role), [&](Trend& laws, std::span<const Setting> settings) {
          consider_laws_of_work(laws, settings, seconds, scaling_, ghosts_[role]);
        });
    return series.has_several_counts() ? trend.mean() : trend.likeliest();
  }

  template <typename Value>
  Series series_of(std::span<const Evidence> evidence, int role, double noise, Value value_in) const {
    Series series;
    for (const Evidence& one : evidence) {
      if (value_in(one) > 0 && value_in(evidence.front()) > 0)
        series.add(setting_in(one.layout, role), {value_in(one), noise});
    }
    return series;
  }

  // Of something that is shared out as work is.
  template <typename Value>
  double share_factor(int role, double noise, Value value_in) const {
    const Series series = series_of(evidence_, role, noise, value_in);
    return series.settings().empty() ? 1 : estimate_work(series, role, HUGE_VAL).factor;
  }

  template <typename Value>
  double count_factor(Value value_in) const {
    std::map<Rank, double> values;
    for (const Evidence& one : all_) {
      if (value_in(one) > 0) values.try_emplace(one.layout.ranks(), value_in(one));
    }
    const Series series = series_of(all_, largest_role(), noise_of_counts, value_in);
    if (series.settings().empty() || !changes_steadily(values)) return 1;
    return series.trend(setting_in(imitation_.grown(), largest_role()), consider_laws_of_count)
        .likeliest()
        .factor;
  }

  void add_tasks(Factors& factors) const {
    const int role = largest_role();
    const Series series =
        series_of(evidence_, role, noise_of_work, [](const Evidence& one) { return one.work_a_task; });
    if (series.has_several_counts()) {
      factors.tasks = count_factor([](const Evidence& one) { return one.tasks; });
      factors.work_a_task = estimate_work(series, role, 0).factor;
    } else if (scaling_ == Scaling::weak) {
      factors.tasks =
          setting_in(imitation_.grown(), role).ranks / setting_in(imitation_.recorded(), role).ranks;
    }
  }

  const Example& example_;
  const Kinds& kinds_;
  std::span<const Evidence> all_;
  Scaling scaling_;
  const Imitation& imitation_;
  std::span<const Evidence> evidence_;
  std::vector<Ghosts> ghosts_;  // by role
};

}  // namespace

Factors factors_for(const Example& example, const Kinds& kinds, std::span<const Evidence> evidence,
                    Scaling scaling, const Imitation& imitation, const Communicators& communicators) {
  const std::vector<Role>& roles = imitation.grown().roles();
  if (std::ranges::equal(roles, imitation.recorded().roles(), {}, &Role::grid, &Role::grid))
    return {std::vector(kinds.sizes.size(), 1.0), std::vector(kinds.work.size(), 1.0), 1,
            std::vector(roles.size(), 1.0)};
  return Fitter(example, kinds, evidence, scaling, imitation).factors(communicators);
}

std::vector<std::uint64_t> changing_counts(std::span<const Evidence> evidence) {
  std::vector<std::uint64_t> names;
  for (const auto& [name, count] : evidence.front().counts) {
    std::map<Rank, double> values;
    for (const Evidence& one : evidence) {
      if (const auto found = one.counts.find(name); found != one.counts.end())
        values.try_emplace(one.layout.ranks(), found->second);
    }
    if (changes_steadily(values)) names.push_back(name);
  }
  std::ranges::sort(names);
  return names;
}

std::optional<Scaling> scaling_in(std::span<const Evidence> evidence) {
  const auto [fewest, most] =
      std::ranges::minmax_element(evidence, {}, [](const Evidence& one) { return one.layout.ranks(); });
  const double ratio = 1.0 * most->layout.ranks() / fewest->layout.ranks();
  if (ratio == 1) return std::nullopt;
  return judge_scaling(ratio, fewest->work_a_step, most->work_a_step);
}

}  // namespace foresim::grow
