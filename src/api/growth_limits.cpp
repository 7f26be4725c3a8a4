#include "api/growth_limits.hpp"

#include <absl/strings/numbers.h>

#include <algorithm>
#include <cmath>

#include "errors/input_error.hpp"
#include "errors/suggestion.hpp"

namespace foresim::api {
namespace {

double read_limit(std::string share, const std::string& text) {
  const bool percentage = share.ends_with('%');
  if (percentage) share.pop_back();
  double number = 0;
  // A bare 5 could be meant as 5%, and would let a run grow sixfold.
  if (!absl::SimpleAtod(share, &number) || !std::isfinite(number) || number < 0 ||
      (!percentage && number >= 1))
    throw InputError("--fail-above {}: write a share such as 5% or 0.05, alone or as in messages=5%", text);
  return percentage ? number / 100 : number;
}

}  // namespace

GrowthLimits::GrowthLimits(const std::vector<std::string>& texts) {
  std::vector<std::string_view> keys{"runtime"};
  for (const ComparedCount& count : compared_counts) keys.emplace_back(count.key);
  for (const std::string& text : texts) {
    const std::size_t equals = text.find('=');
    if (equals == std::string::npos) {
      for (const ComparedCount& count : compared_counts)
        limits_.try_emplace(count.key, read_limit(text, text));
      continue;
    }
    const std::string key = text.substr(0, equals);
    if (std::ranges::count(keys, key) == 0)
      throw InputError("--fail-above {}: there is no figure \"{}\"; {}", text, key, suggest(key, keys));
    limits_[key] = read_limit(text.substr(equals + 1), text);
  }
}

Diagnostics GrowthLimits::check(const analysis::Comparison& comparison) const {
  Diagnostics exceeded;
  const auto hold = [&](const char* key, std::optional<double> growth, bool has_any) {
    const auto limit = limits_.find(key);
    if (limit == limits_.end() || (growth ? *growth <= limit->second : !has_any)) return;
    exceeded.push_back(Diagnostic::warning(
        "above_limit", growth ? fmt::format("{}: {:.4g}% above the reference, and the limit is {:g}%", key,
                                            100 * *growth, 100 * limit->second)
                              : fmt::format("{}: the reference has none, and this run has", key)));
  };
  hold("runtime", comparison.runtime.error(), comparison.runtime.other > Duration::zero());
  for (const ComparedCount& count : compared_counts)
    hold(count.key, (comparison.*count.counts).error(), (comparison.*count.counts).other > 0);
  return exceeded;
}

}  // namespace foresim::api
