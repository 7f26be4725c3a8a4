#include "units/typed_text.hpp"

#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>

namespace foresim {

std::string lower_case(std::string_view text) { return absl::AsciiStrToLower(std::string(text)); }

bool same_name(std::string_view one, std::string_view other) {
  const auto bare = [](std::string_view name) {
    return absl::StrReplaceAll(lower_case(name), {{"-", ""}, {"_", ""}, {" ", ""}});
  };
  return bare(one) == bare(other);
}

std::vector<std::string_view> parts_of(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  // Abseil finds no part at all in a view of nothing.
  const absl::string_view whole = text.empty() ? "" : absl::string_view(text.data(), text.size());
  for (const absl::string_view part : absl::StrSplit(whole, separator))
    parts.push_back(trimmed({part.data(), part.size()}));
  return parts;
}

}  // namespace foresim
