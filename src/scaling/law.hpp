// A time as a sum of terms c * p^a * log2(p)^b * n^d * log2(n)^e, for p ranks and a problem of size n.
#pragma once

#include <compare>
#include <string>
#include <vector>

namespace foresim::scaling {

struct Setting {
  double ranks = 1;
  double size = 1;

  auto operator<=>(const Setting&) const = default;  // NOLINT(modernize-use-nullptr): it has no pointer
};

// x^(sixths/6) * log2(x)^logs. Sixths hold both the halves of surfaces and the thirds of volumes exactly.
struct Growth {
  int sixths = 0;
  int logs = 0;

  double power() const { return sixths / 6.0; }
  double at(double x) const;
  bool operator==(const Growth&) const = default;
};

struct Term {
  double coefficient = 1;
  Growth in_ranks;
  Growth in_size;

  double at(Setting setting) const {
    return coefficient * in_ranks.at(setting.ranks) * in_size.at(setting.size);
  }
};

struct Law {
  std::vector<Term> terms;

  // Like terms are joined.
  void add(const Law& other, double factor);
  // Never negative.
  double at(Setting setting) const;
  // In seconds, as `foresim formula` reads it: "0.42/p + 0.0031*log2(p)".
  std::string text() const;
};

}  // namespace foresim::scaling
