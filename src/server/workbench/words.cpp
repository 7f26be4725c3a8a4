#include "server/workbench/words.hpp"

#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>

#include <algorithm>
#include <utility>

#include "errors/input_error.hpp"

namespace foresim::server {
namespace {

bool is_plain(char letter) {
  return absl::ascii_isalnum(letter) || std::string_view("_-+=/.,:@%").find(letter) != std::string_view::npos;
}

bool escapes(char quote, char next) {
  return quote == '\0' || (quote == '"' && std::string_view("\"\\$`").find(next) != std::string_view::npos);
}

}  // namespace

std::vector<std::string> split_words(std::string_view line, std::string_view what) {
  if (line.find('\0') != std::string_view::npos) throw InputError("the {} hold a zero byte; remove it", what);
  std::vector<std::string> words;
  bool in_word = false;
  char quote = '\0';
  for (std::size_t at = 0; at < line.size(); ++at) {
    const char letter = line[at];
    if (quote == '\0' && absl::ascii_isspace(letter)) {
      in_word = false;
      continue;
    }
    if (!std::exchange(in_word, true)) words.emplace_back();
    if (letter == quote) {
      quote = '\0';
    } else if (quote == '\0' && (letter == '"' || letter == '\'')) {
      quote = letter;
    } else if (letter == '\\' && at + 1 < line.size() && escapes(quote, line[at + 1])) {
      words.back() += line[++at];
    } else {
      words.back() += letter;
    }
  }
  if (quote != '\0') throw InputError("the {} open a quote, {}, and do not close it", what, quote);
  return words;
}

std::string as_command_line(const std::vector<std::string>& words) {
  std::string line;
  for (const std::string& word : words) {
    if (!line.empty()) line += ' ';
    const bool plain = !word.empty() && std::ranges::all_of(word, is_plain);
    line += plain ? word : "'" + absl::StrReplaceAll(word, {{"'", R"('\'')"}}) + "'";
  }
  return line;
}

}  // namespace foresim::server
