// A law for each part of the time, and what they predict together.
#pragma once

#include <optional>
#include <span>

#include "scaling/fit.hpp"
#include "scaling/run.hpp"

namespace foresim::scaling {

struct Prediction {
  Setting setting;
  Parts parts{};
  // An interval for the runtime; docs/scaling.md says how often it holds.
  double low = 0;
  double high = 0;

  double runtime() const { return runtime_of(parts); }
};

class Model {
 public:
  explicit Model(std::span<const Run> runs);

  const Fit& fit(std::size_t part) const { return fits_.at(part); }
  // Of communicating and waiting together, unless each fits its own law well. Which of the two a moment
  // counts as depends on who came first, so their sum is the steadier. It then stands for both, shared as
  // their laws say.
  const std::optional<Fit>& joint_fit() const { return joint_; }
  // Of the runtime.
  Law law() const;
  // Of the runtime of each run, predicted from the others: the root of the mean square, weighted by ranks, as
  // a fraction.
  double error() const { return error_; }

  double runtime_at(Setting setting) const;
  Prediction at(Setting setting) const;

 private:
  void steady_the_waiting(std::span<const Run> runs);
  std::vector<const Fit*> summands() const;

  std::array<Fit, part_names.size()> fits_;
  std::optional<Fit> joint_;
  Setting least_;
  Setting most_;
  double error_ = 0;
};

}  // namespace foresim::scaling
