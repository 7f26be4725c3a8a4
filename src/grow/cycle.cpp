#include "grow/cycle.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

#include "steps/hash.hpp"
#include "steps/main_loop.hpp"

namespace foresim::grow {
namespace {

constexpr std::size_t longest_cycle = 2000;
constexpr std::size_t ends_tried = 8;
// An error of a hundredth weighs as much as this many calls to write and simulate.
constexpr double calls_worth_a_percent = 2e6;

// What the whole steps are made of, over all ranks. The last has no known end.
class Composition {
 public:
  Composition(const Example& example, bool is_longer) : steps_(example.steps.count() - 1), costs_(steps_) {
    const Recording& recording = example.recording;
    std::map<std::uint64_t, Kind> by_places;
    for (Rank rank = 0; rank < recording.size(); ++rank) {
      const RankCalls& own = recording.ranks[rank];
      for (std::size_t step = 0; step < steps_; ++step) {
        for (Index call = example.steps.at(step, rank); call < example.steps.at(step + 1, rank); ++call) {
          const double cost =
              to_seconds(own.calls[call].work + own.calls[call].sleep) + steps::nominal_cost(own.calls[call]);
          Kind& kind =
              by_places[steps::hash_of(call == 0 ? 0 : own.places[call - 1].path, own.places[call].path)];
          kind.before.resize(steps_ + 1);
          ++kind.before[step + 1];
          kind.cost += cost;
          costs_[step] += cost;
        }
      }
    }
    for (auto& [places, kind] : by_places) add(std::move(kind));
    keep_usual_costs(is_longer);
  }

  // By how much a run of only these steps would be off, as a fraction.
  double error_of(std::size_t first, std::size_t end) const {
    const auto length = static_cast<double>(end - first);
    double error = 0;
    for (const Kind& kind : uneven_)
      error += kind.cost * std::abs((kind.before[end] - kind.before[first]) / length - kind.rate);
    const double usual = (usual_before_[end] - usual_before_[first]) / length;
    return error / cost_a_step_ + std::abs(usual / wanted_usual_ - 1) + scatter_ / std::sqrt(length);
  }

 private:
  struct Kind {
    std::vector<double> before;  // calls, by step
    double cost = 0;             // of all, and then of one
    double rate = 0;             // calls a step in the long run
  };

  void add(Kind kind) {
    std::vector<double>& counts = kind.before;
    const auto occurs = [](double count) { return count > 0; };
    const auto first = std::ranges::find_if(counts, occurs);
    const auto last = std::find_if(counts.rbegin(), counts.rend(), occurs).base() - 1;
    const bool is_even =
        std::all_of(counts.begin() + 1, counts.end(), [&](double count) { return count == counts.back(); });
    const double in_first = *first;
    const auto steps = static_cast<double>(steps_);
    const double all = std::accumulate(counts.begin(), counts.end(), 0.0);
    // What returns has the rate of its intervals. What comes once, in the first step, is part of starting.
    kind.rate = first != last                 ? (all - in_first) / static_cast<double>(last - first)
                : first == counts.begin() + 1 ? 0
                                              : all / steps;
    if (2 * static_cast<double>(last - first) < steps / 2) kind.rate = std::min(kind.rate, all / steps);
    kind.cost /= all;
    cost_a_step_ += kind.cost * kind.rate;
    std::partial_sum(counts.begin(), counts.end(), counts.begin());
    if (!is_even) uneven_.push_back(std::move(kind));
  }

  // Without what makes some steps far longer, the costs show how the run drifts.
  void keep_usual_costs(bool is_longer) {
    std::vector<double> sorted = costs_;
    std::ranges::sort(sorted);
    const double median = sorted[sorted.size() / 2];
    usual_before_ = {0};
    for (const double cost : costs_) {
      const double usual = cost > 1.5 * median ? median : cost;
      usual_before_.push_back(usual_before_.back() + usual);
      scatter_ += std::abs(usual / median - 1) / static_cast<double>(steps_);
    }
    const std::size_t first = is_longer ? steps_ / 2 : 0;
    wanted_usual_ = (usual_before_.back() - usual_before_[first]) / static_cast<double>(steps_ - first);
  }

  std::size_t steps_;
  std::vector<double> costs_;  // by step
  std::vector<Kind> uneven_;
  double cost_a_step_ = 1e-12;
  std::vector<double> usual_before_;
  double wanted_usual_ = 1;
  double scatter_ = 0;
};

// Completes it with the opening that gives so many steps, if there is one from which the cycle can be
// entered.
std::optional<Cycle> with_opening(Cycle cycle, const Cuts& cuts, std::uint64_t steps, bool keeps_few) {
  const std::size_t length = cycle.end - cycle.first;
  const std::size_t others = cycle.bridge + cuts.count() - cycle.end;
  if (steps < others) return std::nullopt;
  const std::uint64_t left = steps - others;
  std::vector<std::size_t> openings;
  for (std::size_t opening = left % length; opening <= std::min<std::uint64_t>(left, cycle.end);
       opening += length) {
    // The first step warms up, and is part of any run.
    if ((opening > 0 || left == 0) && cuts.are_alike(opening, cycle.end - cycle.bridge))
      openings.push_back(opening);
  }
  if (openings.empty()) return std::nullopt;
  cycle.opening = keeps_few ? openings.front() : openings.back();
  cycle.passes = (left - cycle.opening) / length;
  return cycle;
}

}  // namespace

std::optional<Cycle> choose_cycle(const Example& example, std::uint64_t steps, double calls_a_step) {
  const Cuts& cuts = example.steps;
  if (cuts.count() < 2) return std::nullopt;
  const Composition composition(example, steps > cuts.count());
  std::optional<Cycle> best;
  double least = HUGE_VAL;
  for (std::size_t end = cuts.count() - 1; end > 0 && (end + ends_tried >= cuts.count() || !best); --end) {
    for (std::size_t length = 1; length <= std::min(end, longest_cycle); ++length) {
      const std::size_t first = end - length;
      if (!cuts.are_alike(first, end) || (first == 0 && best)) continue;
      const std::optional<Cycle> cycle =
          with_opening({.bridge = cuts.has_open_requests(end) ? 1U : 0U, .first = first, .end = end}, cuts,
                       steps, calls_a_step > 0);
      if (!cycle) continue;
      const double price = (cycle->passes == 0 ? 0 : composition.error_of(first, end)) +
                           0.01 * static_cast<double>(length) * calls_a_step / calls_worth_a_percent;
      // Of cycles that are as good, the longest loses least of how steps differ.
      if (price < least || (price == least && calls_a_step == 0 && cycle->passes > 0 && best->end == end))
        std::tie(least, best) = std::pair{price, cycle};
    }
  }
  return best;
}

}  // namespace foresim::grow
