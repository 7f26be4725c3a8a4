// The words of a line of text. Inline, since every line passes through here.
#pragma once

#include <algorithm>
#include <charconv>
#include <optional>
#include <string>
#include <string_view>

#include "units/typed_text.hpp"

namespace foresim::formats {

// Removes the next word from `line`. It is empty at the line's end, and at a # that opens a comment.
inline std::string_view take_word(std::string_view& line) {
  const auto is_blank = [](char letter) { return letter == ' ' || letter == '\t'; };
  const char* first = line.begin();
  while (first != line.end() && is_blank(*first)) ++first;
  if (first == line.end() || *first == '#') return line = {};
  const char* last = first;
  while (last != line.end() && !is_blank(*last)) ++last;
  line = {last, line.end()};
  return {first, last};
}

template <typename Number>
std::optional<Number> to_number(std::string_view word) {
  Number number{};
  const auto [end, error] = std::from_chars(word.begin(), word.end(), number);
  if (error != std::errc{} || end != word.end()) return std::nullopt;
  return number;
}

// A word of the file as a message shows it: short, in quotes, and with no control characters.
inline std::string shown(std::string_view word) {
  std::string text = "\"";
  for (const char letter : word.substr(0, 80))
    text += static_cast<unsigned char>(letter) < ' ' ? '?' : letter;
  return text + (word.size() > 80 ? "...\"" : "\"");
}

}  // namespace foresim::formats
