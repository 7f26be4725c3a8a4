#include "scaling/fit.hpp"

#include <algorithm>
#include <cmath>

#include "random/random.hpp"
#include "support/property.hpp"

namespace foresim::scaling {
namespace {

const Law p_log_p{{{0.002, {6, 1}}}};
const Law serial_part{{{1, {-6, 0}}, {0.1}}};
const Law root_of_p{{{0.05, {3, 0}}}};

Fit fit_with_noise(const Law& law, const std::vector<double>& counts, double noise, std::uint64_t seed) {
  Random random(seed, 0);
  std::vector<Sample> samples;
  for (const double ranks : counts) {
    const double seconds = law.at({ranks}) * (1 + noise * random.normal());
    samples.push_back({{ranks}, seconds, std::max(seconds, 1e-9)});
  }
  return fit_law(samples);
}

bool same_shape(const Law& one, const Law& other) {
  return std::ranges::is_permutation(one.terms, other.terms, {}, &Term::in_ranks, &Term::in_ranks);
}

// Of 200 draws of 3% noise, in how many the law's terms come back, and its time at 4 times the ranks within
// 15%.
void expect_recovery(const std::vector<double>& counts, int least_shapes, int least_predictions) {
  for (const Law& law : {p_log_p, serial_part, root_of_p}) {
    int shapes = 0;
    int predictions = 0;
    const Setting beyond{4 * counts.back()};
    for (std::uint64_t seed = 0; seed < 200; ++seed) {
      const Fit fit = fit_with_noise(law, counts, 0.03, seed);
      shapes += same_shape(fit.law, law);
      predictions += std::abs(fit.at(beyond) / law.at(beyond) - 1) < 0.15;
    }
    std::printf("%-18s from %zu counts: %d shapes and %d predictions of 200\n", law.text().c_str(),
                counts.size(), shapes, predictions);
    EXPECT_GE(shapes, least_shapes) << law.text();
    EXPECT_GE(predictions, least_predictions) << law.text();
  }
}

TEST(Fit, RecoversKnownLawsThroughNoise) {
  expect_recovery({2, 4, 8, 16, 32, 64}, 180, 190);
  expect_recovery({2, 4, 8, 16}, 160, 170);
}

RC_GTEST_PROP(Fit, RecoversAnyExactLawOfATermAndAConstant, ()) {
  const Growth growth{*rc::gen::element(-6, -4, -3, 2, 3, 4, 6, 9, 12), *rc::gen::element(0, 1)};
  const double unit = std::pow(10, *rc::gen::inRange(-7, 4));
  const Law law{{{unit, growth}, {unit * growth.at(8) * *rc::gen::inRange(2, 20) / 10}}};
  const Fit fit = fit_with_noise(law, {2, 4, 8, 16, 32, 64}, 0, 0);
  RC_ASSERT(std::abs(fit.at({1024}) / law.at({1024}) - 1) < 1e-6);
}

TEST(Fit, LeavesOneRankOutOfAPartThatItLacks) {
  const std::vector<Sample> samples{{{1}, 0, 8}, {{2}, 1, 5}, {{4}, 1, 3}, {{8}, 1, 2}};
  const Fit fit = fit_law(samples);
  EXPECT_EQ(fit.law.text(), "1");
  EXPECT_EQ(fit.at({1}), 0);
  EXPECT_EQ(fit.misses.size(), 4);
}

RC_GTEST_PROP(Fit, GivesAFiniteTimeWhateverTheRuns, ()) {
  std::vector<Sample> samples;
  for (const double ranks : {1, 2, 5, 64, 4096}) {
    const double seconds = *rc::gen::element(0.0, 0.0, 1e-9, 1e-3, 1.0, 1e5);
    samples.push_back({{ranks}, seconds, seconds + *rc::gen::element(1e-9, 1.0)});
  }
  const Fit fit = fit_law(samples);
  RC_ASSERT(std::isfinite(fit.at({1e6})) && std::isfinite(fit.error));
  RC_ASSERT(fit.quantile({1e6}, 0.05) <= fit.quantile({1e6}, 0.95));
}

}  // namespace
}  // namespace foresim::scaling
