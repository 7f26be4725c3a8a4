#include "analysis/advice_rule.hpp"

namespace foresim::analysis {

std::optional<Advice> advice_for(Analysis& analysis, AdviceWish wish,
                                 const std::function<Advice()>& simulate) {
  if (analysis.stuck_since) {
    if (wish.asked) {
      analysis.diagnostics.push_back(
          Diagnostic::info("advice_skipped", "no change was tried, since the run never got to its end"));
    }
    return std::nullopt;
  }
  constexpr double most_steps_unasked = 300'000;
  if (!wish.asked && analysis.traffic.replay_steps * static_cast<double>(wish.runs) > most_steps_unasked) {
    analysis.diagnostics.push_back(Diagnostic::info(
        "advice_skipped",
        "finding what would help takes some 30 simulations of this long run; foresim analyze --what-if makes "
        "them"));
    return std::nullopt;
  }
  try {
    return simulate();
  } catch (const std::runtime_error& error) {
    analysis.diagnostics.push_back(
        Diagnostic::warning("advice_failed", std::string("cannot say what would help: ") + error.what()));
    return std::nullopt;
  }
}

}  // namespace foresim::analysis
