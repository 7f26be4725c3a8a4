#include "scaling/fit.hpp"

#include <Eigen/Core>
#include <Eigen/LU>
#include <algorithm>
#include <cmath>
#include <optional>

#include "scaling/candidates.hpp"

namespace foresim::scaling {
namespace {

// Runs repeat no better than this, so a law earns little by fitting them more closely.
constexpr double noise_of_runs = 0.03;
constexpr double penalty_of_complexity = 0.8;
constexpr double least_rival_weight = 1e-3;  // relative to the best

struct Trial {
  const Candidate* candidate = nullptr;
  Eigen::Vector3d coefficients;  // of the normalised columns
  double error = 0;              // of cross-validation
  double weight = 0;
};

// Whether, at one size, each run has less of the part than the run before it.
bool falls_throughout(std::span<const Sample> samples) {
  return std::ranges::adjacent_find(samples, [](const Sample& one, const Sample& next) {
           return next.setting.size != one.setting.size || next.seconds >= one.seconds;
         }) == samples.end();
}

// Least squares of the relative errors, for every candidate.
class Regression {
 public:
  explicit Regression(std::span<const Sample> samples)
      : candidates_(candidates(std::ranges::any_of(
            samples,
            [&](const Sample& sample) { return sample.setting.size != samples.front().setting.size; }))),
        falls_(falls_throughout(samples)),
        count_(std::ssize(samples)),
        scale_(count_),
        target_(count_),
        columns_(count_, std::ssize(candidates_.terms)) {
    for (Eigen::Index row = 0; row < count_; ++row) {
      const Sample& sample = samples[row];
      scale_[row] = 1 / std::max(sample.seconds, least_share_of_runtime * sample.runtime);
      target_[row] = sample.seconds * scale_[row];
      for (Eigen::Index term = 0; term < columns_.cols(); ++term)
        columns_(row, term) = candidates_.terms[term].at(sample.setting) * scale_[row];
    }
    lengths_ = columns_.colwise().norm();
    columns_.colwise().normalize();
    for (const Candidate& candidate : candidates_.laws) {
      if (const std::optional<Trial> trial = attempt(candidate)) trials_.push_back(*trial);
    }
  }

  // The simplest law that misses no run, as with simulations of generated workloads.
  std::optional<Trial> exact() const {
    std::optional<Trial> simplest;
    for (const Trial& trial : trials_) {
      // With one run to spare, one of so many laws will fit it closely by chance.
      const double tolerance = spare(*trial.candidate) > 1 ? 1e-3 : 1e-5;
      if (trial.error > tolerance ||
          (simplest && simplest->candidate->complexity <= trial.candidate->complexity))
        continue;
      simplest = trial;
      simplest->weight = 1;
    }
    return simplest;
  }

  // The plausible laws with their weights, the best first.
  std::vector<Trial> plausible(Nature nature) const {
    const auto evidence = static_cast<double>(count_ - 1);
    const auto score = [&](const Trial& trial) {
      return evidence * std::log(std::hypot(trial.error, noise_of_runs)) +
             penalty_of_complexity * trial.candidate->complexity;
    };
    std::vector<Trial> kept;
    for (const Trial& trial : trials_) {
      if (trial.candidate->needs_exact_runs || (trial.candidate->levels_off && nature == Nature::busy))
        continue;
      // Such a term would rest on the last run's noise, and then outgrow the others.
      if (falls_ && trial.candidate->grows) continue;
      kept.emplace_back(trial).weight = -score(trial);
    }
    std::ranges::stable_sort(kept, std::greater{}, &Trial::weight);
    const double best = kept.front().weight;
    for (Trial& trial : kept) trial.weight = std::exp(trial.weight - best);
    std::erase_if(kept, [](const Trial& trial) { return trial.weight < least_rival_weight; });
    double sum = 0;
    for (const Trial& trial : kept) sum += trial.weight;
    for (Trial& trial : kept) trial.weight /= sum;
    return kept;
  }

  Law law_of(const Trial& trial) const {
    Law law;
    for (Eigen::Index place = 0; place < std::ssize(trial.candidate->terms); ++place) {
      const std::size_t index = trial.candidate->terms[place];
      law.add(candidates_.terms[index],
              trial.coefficients[place] / lengths_[static_cast<Eigen::Index>(index)]);
    }
    return law;
  }

  Fit fit_of(const Trial& chosen, std::span<const Trial> rivals) const {
    Fit fit{.law = law_of(chosen), .misses = std::vector<double>(count_), .error = chosen.error};
    attempt(*chosen.candidate, fit.misses);
    for (const Trial& rival : rivals) fit.rivals.push_back({law_of(rival), rival.weight});
    return fit;
  }

 private:
  Eigen::Index spare(const Candidate& candidate) const { return count_ - std::ssize(candidate.terms); }

  Eigen::Vector3d row_of(const Candidate& candidate, Eigen::Index row) const {
    Eigen::Vector3d values = Eigen::Vector3d::Zero();
    for (Eigen::Index term = 0; term < std::ssize(candidate.terms); ++term)
      values[term] = columns_(row, static_cast<Eigen::Index>(candidate.terms[term]));
    return values;
  }

  // Nothing if a coefficient is not above 0, or the samples do not settle them all.
  std::optional<Trial> attempt(const Candidate& candidate, std::span<double> misses = {}) const {
    const Eigen::Index terms = std::ssize(candidate.terms);
    if (spare(candidate) < (terms == most_terms ? 2 : 1)) return std::nullopt;
    Eigen::Matrix3d normal = Eigen::Matrix3d::Zero();
    Eigen::Vector3d moments = Eigen::Vector3d::Zero();
    for (Eigen::Index unused = terms; unused < most_terms; ++unused) normal(unused, unused) = 1;
    for (Eigen::Index row = 0; row < count_; ++row) {
      const Eigen::Vector3d values = row_of(candidate, row);
      normal += values * values.transpose();
      moments += values * target_[row];
    }
    if (!(normal.determinant() > 1e-12)) return std::nullopt;
    const Eigen::Matrix3d inverse = normal.inverse();
    Trial trial{.candidate = &candidate, .coefficients = inverse * moments};
    if (!(trial.coefficients.head(terms).minCoeff() > 0)) return std::nullopt;
    for (Eigen::Index row = 0; row < count_; ++row) {
      const Eigen::Vector3d values = row_of(candidate, row);
      const double residual = values.dot(trial.coefficients) - target_[row];
      // Leaving a sample out magnifies its residual by its leverage, so no second fit is needed.
      const double miss = residual / std::max(1 - values.dot(inverse * values), 1e-9);
      trial.error += miss * miss;
      if (!misses.empty()) misses[row] = miss / scale_[row];
    }
    trial.error = std::sqrt(trial.error / static_cast<double>(count_));
    return trial;
  }

  const Candidates& candidates_;
  bool falls_;
  Eigen::Index count_;
  Eigen::VectorXd scale_;
  Eigen::VectorXd target_;
  Eigen::MatrixXd columns_;
  Eigen::RowVectorXd lengths_;
  std::vector<Trial> trials_;
};

// The index of the rival at which the weights, in the order of their predictions, reach `share`.
std::size_t rival_at(std::span<const Fit::Rival> rivals, Setting setting, double share) {
  std::vector<std::pair<double, std::size_t>> order;
  for (const Fit::Rival& rival : rivals) order.emplace_back(rival.law.at(setting), order.size());
  std::ranges::sort(order);
  for (const auto& [seconds, index] : order) {
    share -= rivals[index].weight;
    if (share <= 0) return index;
  }
  return order.back().second;
}

Fit choose_law(std::span<const Sample> samples, Nature nature) {
  const Regression regression(samples);
  if (const std::optional<Trial> exact = regression.exact()) return regression.fit_of(*exact, {&*exact, 1});
  const std::vector<Trial> trials = regression.plausible(nature);
  return regression.fit_of(trials.front(), trials);
}

bool is_absent_on_one_rank(std::span<const Sample> samples) {
  double on_one = -1;
  double on_more = INFINITY;
  for (const Sample& sample : samples) {
    const double share = sample.seconds / sample.runtime;
    if (sample.setting.ranks == 1) on_one = std::max(on_one, share);
    if (sample.setting.ranks > 1) on_more = std::min(on_more, share);
  }
  return on_one >= 0 && on_one < least_share_of_runtime && on_one < on_more / 4;
}

}  // namespace

double Fit::quantile(Setting setting, double share) const {
  if (rivals.empty() || (absent_on_one_rank && setting.ranks == 1)) return 0;
  return rivals[rival_at(rivals, setting, share)].law.at(setting);
}

Fit fit_law(std::span<const Sample> samples, Nature nature) {
  // What rounding leaves of a part that is not there.
  if (std::ranges::all_of(samples,
                          [](const Sample& sample) { return sample.seconds < 1e-7 * sample.runtime; }))
    return {.misses = std::vector<double>(samples.size())};
  if (!is_absent_on_one_rank(samples)) return choose_law(samples, nature);

  std::vector<Sample> parallel(samples.begin(), samples.end());
  std::erase_if(parallel, [](const Sample& sample) { return sample.setting.ranks == 1; });
  Fit fit = choose_law(parallel, nature);
  fit.absent_on_one_rank = true;
  for (std::ptrdiff_t index = 0; index < std::ssize(samples); ++index) {
    if (samples[index].setting.ranks == 1)
      fit.misses.insert(fit.misses.begin() + index, -samples[index].seconds);
  }
  return fit;
}

}  // namespace foresim::scaling
