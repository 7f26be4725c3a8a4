// Names and lists as people type them: in any letter case, and with blanks where they please.
#pragma once

#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

#include "units/typed_text.hpp"

namespace foresim {

std::string lower_case(std::string_view text);

// Whatever their letter case, hyphens, underscores and spaces: "Fat_Tree" is "fat-tree", and so is "fattree".
bool same_name(std::string_view one, std::string_view other);

inline std::string_view trimmed(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(" \t\r"), text.size()));
  return text.substr(0, text.find_last_not_of(" \t\r") + 1);
}

// Each part is trimmed, and may be empty.
std::vector<std::string_view> parts_of(std::string_view text, char separator);

}  // namespace foresim
