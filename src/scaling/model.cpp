#include "scaling/model.hpp"

#include <algorithm>
#include <cmath>

namespace foresim::scaling {
namespace {

constexpr std::size_t communicating = 1;
constexpr std::size_t waiting = 2;
constexpr double most_error_of_communicating_alone = 0.05;
constexpr double most_error_of_waiting_alone = 0.1;
constexpr double tail_share = 0.05;
constexpr double deviations_to_tail = 1.645;
// For what no run has shown yet, such as a collective that changes its algorithm.
constexpr double doubt_for_each_doubling = 0.05;

template <typename Seconds>
Fit fit_to(std::span<const Run> runs, Nature nature, Seconds seconds_of) {
  std::vector<Sample> samples;
  for (const Run& run : runs) samples.push_back({run.setting(), seconds_of(run.parts), run.runtime()});
  return fit_law(samples, nature);
}

// Whether the runs leave no doubt that waiting has a cause of its own, such as a chain through all ranks.
bool stands_alone(const Fit& idle, Setting last, Setting beyond) {
  constexpr double rounding = 1e-3;
  const bool nearly_linear = idle.at(beyond) / beyond.ranks > 0.75 * idle.at(last) / last.ranks;
  return idle.error < rounding || (idle.error <= most_error_of_waiting_alone && nearly_linear);
}

// Waiting as the share of communicating that it is in the last run. Its own laws stay among the rivals.
Fit in_step_with(const Fit& sending, Fit idle, std::span<const Run> runs) {
  const double share = runs.back().parts[waiting] / sending.at(runs.back().setting());
  idle.law = {};
  idle.law.add(sending.law, share);
  idle.absent_on_one_rank = sending.absent_on_one_rank;
  double squares = 0;
  double emphasis = 0;
  for (std::size_t index = 0; index < runs.size(); ++index) {
    const Parts& parts = runs[index].parts;
    idle.misses[index] = share * (parts[communicating] + sending.misses[index]) - parts[waiting];
    const double size = std::max(parts[waiting], least_share_of_runtime * runs[index].runtime());
    squares += std::pow(runs[index].ranks * idle.misses[index] / size, 2);
    emphasis += std::pow(runs[index].ranks, 2);
  }
  idle.error = std::sqrt(squares / emphasis);
  for (Fit::Rival& rival : idle.rivals) rival.weight /= 2;
  idle.rivals.push_back({idle.law, 0.5});
  return idle;
}

double doublings_outside(double value, double least, double most) {
  return std::log2(std::max({value / most, least / value, 1.0}));
}

}  // namespace

Model::Model(std::span<const Run> runs) : least_(runs.front().setting()), most_(least_) {
  for (std::size_t part = 0; part < fits_.size(); ++part)
    fits_.at(part) = fit_to(runs, part == waiting ? Nature::waiting : Nature::busy,
                            [&](const Parts& parts) { return parts.at(part); });
  if (!fits_[communicating].law.terms.empty() && !fits_[waiting].law.terms.empty()) steady_the_waiting(runs);

  double emphasis = 0;
  for (std::size_t index = 0; index < runs.size(); ++index) {
    const Setting setting = runs[index].setting();
    least_ = {std::min(least_.ranks, setting.ranks), std::min(least_.size, setting.size)};
    most_ = {std::max(most_.ranks, setting.ranks), std::max(most_.size, setting.size)};
    double miss = 0;
    for (const Fit* fit : summands()) miss += fit->misses[index];
    error_ += setting.ranks * std::pow(miss / runs[index].runtime(), 2);
    emphasis += setting.ranks;
  }
  error_ = std::sqrt(error_ / emphasis);
}

void Model::steady_the_waiting(std::span<const Run> runs) {
  const Fit& sending = fits_[communicating];
  const Fit& idle = fits_[waiting];
  const Parts& parts = runs.back().parts;
  if (sending.error > most_error_of_communicating_alone || idle.error > most_error_of_waiting_alone) {
    joint_ = fit_to(runs, parts[waiting] > 3 * parts[communicating] ? Nature::waiting : Nature::busy,
                    [](const Parts& each) { return each[communicating] + each[waiting]; });
  }
  // Where communicating is the greater, ranks mostly wait for others' messages to get through. That sets in
  // as ranks gain neighbours, which looks like growth, but it cannot outgrow its cause.
  const Setting last = runs.back().setting();
  const Setting beyond{reach_of_choice * last.ranks, last.size};
  if (runs.front().size != runs.back().size || parts[waiting] >= parts[communicating] ||
      stands_alone(idle, last, beyond))
    return;
  Fit in_step = in_step_with(sending, idle, runs);
  const double so_far = joint_ ? joint_->at(beyond) : sending.at(beyond) + idle.at(beyond);
  if (!(sending.at(beyond) + in_step.at(beyond) < so_far)) return;
  fits_[waiting] = std::move(in_step);
  joint_.reset();
}

std::vector<const Fit*> Model::summands() const {
  if (joint_) return {&fits_.front(), &*joint_, &fits_.back()};
  return {&fits_.front(), &fits_[communicating], &fits_[waiting], &fits_.back()};
}

Law Model::law() const {
  Law sum;
  for (const Fit* fit : summands()) sum.add(fit->law, 1);
  return sum;
}

double Model::runtime_at(Setting setting) const {
  double sum = 0;
  for (const Fit* fit : summands()) sum += fit->at(setting);
  return sum;
}

Prediction Model::at(Setting setting) const {
  Prediction prediction{.setting = setting};
  Parts& parts = prediction.parts;
  for (std::size_t part = 0; part < parts.size(); ++part) parts.at(part) = fits_.at(part).at(setting);
  if (joint_) {
    const double apart = parts[communicating] + parts[waiting];
    parts[communicating] = apart > 0 ? joint_->at(setting) * (parts[communicating] / apart) : 0;
    parts[waiting] = joint_->at(setting) - parts[communicating];
  }

  const double runtime = prediction.runtime();
  if (runtime <= 0) return prediction;
  double below = 0;
  double above = 0;
  for (const Fit* fit : summands()) {
    below = std::hypot(below, std::max(fit->at(setting) - fit->quantile(setting, tail_share), 0.0));
    above = std::hypot(above, std::max(fit->quantile(setting, 1 - tail_share) - fit->at(setting), 0.0));
  }
  const double doublings = doublings_outside(setting.ranks, least_.ranks, most_.ranks) +
                           doublings_outside(setting.size, least_.size, most_.size);
  const double scatter =
      std::hypot(deviations_to_tail * std::log1p(error_), doubt_for_each_doubling * doublings);
  prediction.low = runtime / std::exp(std::hypot(std::log(std::max(1 - below / runtime, 1e-3)), scatter));
  prediction.high = runtime * std::exp(std::hypot(std::log1p(above / runtime), scatter));
  return prediction;
}

}  // namespace foresim::scaling
