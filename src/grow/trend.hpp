// Carries a quantity from the recorded rank counts to another. Each candidate law says how the quantity would
// differ among them, but for a constant factor, and is weighed by how well it fits and how common it is.
#pragma once

#include <span>
#include <vector>

namespace foresim::grow {

struct Observation {
  double value = 0;  // above 0
  double noise = 0;  // relative
  // How much slower than usual the machine was at the time, by a measure that the value may follow or not.
  double slowness = 1;
};

class Trend {
 public:
  // The first observation is the one to be scaled.
  explicit Trend(std::vector<Observation> observations) : observations_(std::move(observations)) {}

  // A law has a value above 0 for each observation, and then one for the target.
  using Law = std::vector<double>;
  void consider(const Law& law, double prior);
  // In which `other` has that share of the first observation.
  static Law sum_of(const Law& one, const Law& other, double share);
  // All sums of the two, which share the prior.
  void consider_sums(const Law& one, const Law& other, double prior);

  struct Estimate {
    double factor = 1;  // from the first observation to the target
    double doubt = 0;   // the deviation of its logarithm
  };

  // For what is measured: the mean over the laws, each at the level that fits all observations.
  Estimate mean() const;
  // For what is counted: the likeliest law, through the first observation.
  Estimate likeliest() const;

 private:
  struct Fit {
    double prior = 0;
    double misfit = 0;  // the sum of squared residuals, in units of noise
    double log_ratio = 0;
    double first_residual = 0;
  };

  void add_fit(const Law& law, double prior);
  std::vector<double> weights() const;

  std::vector<Observation> observations_;
  std::vector<Fit> fits_;
};

}  // namespace foresim::grow
