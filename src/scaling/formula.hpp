// A time in seconds as the user writes it, in n and p: "2*n/p*tc + 6*(log2(p)-1)*(ts+tw)".
#pragma once

#include <map>
#include <memory>
#include <set>
#include <string>

#include "scaling/law.hpp"

namespace foresim::scaling {

using Constants = std::map<std::string, double>;

class Formula {
 public:
  // Throws InputError, which says where the text is wrong.
  explicit Formula(const std::string& text);
  Formula(const Formula&) = delete;
  Formula& operator=(const Formula&) = delete;
  ~Formula();

  const std::string& text() const { return text_; }
  bool uses_size() const { return uses_size_; }
  // The names that it uses, but for n and p.
  const std::set<std::string>& names() const { return names_; }

  // `constants` has a value for each of the names.
  double at(Setting setting, const Constants& constants) const;

 private:
  struct Evaluator;

  std::string text_;
  bool uses_size_ = false;
  std::set<std::string> names_;
  std::unique_ptr<Evaluator> evaluator_;
};

}  // namespace foresim::scaling
