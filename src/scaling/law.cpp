#include "scaling/law.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>

namespace foresim::scaling {
namespace {

std::string growth_text(Growth growth, char variable) {
  std::string text;
  if (growth.logs > 0) text = fmt::format("*log2({})", variable);
  if (growth.logs > 1) text += fmt::format("^{}", growth.logs);
  const int sixths = std::abs(growth.sixths);
  if (sixths == 0) return text;
  std::string power(1, variable);
  if (sixths == 3) {
    power = fmt::format("sqrt({})", variable);
  } else if (const int shared = std::gcd(sixths, 6); shared < 6) {
    power += fmt::format("^({}/{})", sixths / shared, 6 / shared);
  } else if (sixths > 6) {
    power += fmt::format("^{}", sixths / 6);
  }
  return growth.sixths > 0 ? "*" + power + text : text + "/" + power;
}

}  // namespace

double Growth::at(double x) const { return std::pow(x, power()) * std::pow(std::log2(x), logs); }

void Law::add(const Law& other, double factor) {
  for (const Term& term : other.terms) {
    auto like = std::ranges::find_if(
        terms, [&](const Term& own) { return own.in_ranks == term.in_ranks && own.in_size == term.in_size; });
    if (like == terms.end()) like = terms.insert(like, {0, term.in_ranks, term.in_size});
    like->coefficient += factor * term.coefficient;
  }
}

double Law::at(Setting setting) const {
  double sum = 0;
  for (const Term& term : terms) sum += term.at(setting);
  return std::max(sum, 0.0);  // log2(n) is negative below a size of 1
}

std::string Law::text() const {
  std::string text;
  for (const Term& term : terms) {
    if (!text.empty()) text += term.coefficient < 0 ? " - " : " + ";
    text += fmt::format("{:.3g}{}{}", text.empty() ? term.coefficient : std::abs(term.coefficient),
                        growth_text(term.in_size, 'n'), growth_text(term.in_ranks, 'p'));
  }
  return text.empty() ? "0" : text;
}

}  // namespace foresim::scaling
