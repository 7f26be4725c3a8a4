#include "formats/tracelib/edge.hpp"

#include "formats/words.hpp"
#include "units/typed_text.hpp"

namespace foresim::formats::tracelib {
namespace {

constexpr std::string_view line_form = R"(a line reads like "0.25 Ini_send 7 2 4096 0")";

// Exact, since a double loses microseconds of a clock that counts from 1970.
std::optional<Clock> to_time(std::string_view word) {
  const auto* point = std::ranges::find_if(word, [](char letter) { return letter == '.' || letter == ','; });
  const std::optional<std::uint32_t> whole = to_number<std::uint32_t>({word.begin(), point});
  std::int64_t fraction = 0;
  std::int64_t unit = std::nano::den;
  const char* next = point == word.end() ? point : point + 1;
  for (; next != word.end() && *next >= '0' && *next <= '9'; ++next) fraction += (unit /= 10) * (*next - '0');
  if (whole && next == word.end()) return std::chrono::seconds{*whole} + Clock{fraction};
  std::string spelt(word);
  std::ranges::replace(spelt, ',', '.');
  const double seconds = to_number<double>(spelt).value_or(-1);
  if (seconds >= 0 && seconds <= UINT32_MAX) return Clock{std::llrint(seconds * 1e9)};
  return std::nullopt;
}

// Some versions end a name with a NUL byte, with or without a space after it.
std::string_view take_name(std::string_view& line) {
  const std::string_view word = take_word(line);
  const std::string_view name = word.substr(0, word.find('\0'));
  if (name.size() < word.size()) line = {name.end(), line.end()};
  while (line.starts_with('\0')) line.remove_prefix(1);
  return name;
}

bool name_edge(std::string_view name, Edge& edge) {
  edge.starts = name.starts_with("Ini_");
  edge.verb = nullptr;
  if (!edge.starts && !name.starts_with("End_")) return false;
  const std::string_view code = name.substr(4, 4);
  const auto* found = std::ranges::find(verbs, code, &Verb::code);
  if (found != verbs.end()) edge.verb = found;
  return edge.verb != nullptr || code == "time";
}

std::string capitalised(std::string_view name) {
  std::string spelt = lower_case(name);
  if (!spelt.empty())
    spelt.front() = static_cast<char>(std::toupper(static_cast<unsigned char>(spelt.front())));
  return spelt;
}

void read_numbers(const Lines& lines, std::string_view line, Edge& edge) {
  std::string_view id = take_word(line);
  std::string_view rank = take_word(line);
  edge.fields = line;
  edge.rank = trace::no_rank;
  if (edge.verb == nullptr && id.empty()) return;
  if (edge.verb == nullptr && rank.empty()) rank = id;
  if (edge.verb == nullptr) id = "0";
  const std::optional<std::uint64_t> number = to_number<std::uint64_t>(id);
  if (!number) lines.refuse("{} is not a call's number; {}", shown(id), line_form);
  edge.id = *number;
  edge.rank = to_number<trace::Rank>(rank).value_or(-1);
  if (edge.rank < 0 || edge.rank >= trace::max_ranks)
    lines.refuse("{} is not a rank from 0 to {}; {}", shown(rank), trace::max_ranks - 1, line_form);
}

}  // namespace

bool read_edge(Lines& lines, Edge& edge) {
  for (std::string_view line; lines.next(line);) {
    const std::string_view seconds = take_word(line);
    if (seconds.empty()) continue;
    const std::optional<Clock> time = to_time(seconds);
    if (!time) lines.refuse("{} is not a time in seconds; {}", shown(seconds), line_form);
    edge.time = *time;
    const std::string_view name = take_name(line);
    if (!name_edge(name, edge) && !name_edge(capitalised(name), edge))
      lines.refuse("{} is not the start or end of one of traceLib's calls; {}", shown(name), line_form);
    read_numbers(lines, line, edge);
    if (edge.verb != nullptr || edge.starts) return true;
  }
  return false;
}

bool begins_like_trace(const Text& text) {
  Lines lines(text, 256, NulBytes::allowed);
  for (std::string_view line; lines.next(line);) {
    if (take_word(line).empty()) continue;
    const std::string name = capitalised(take_word(line).substr(0, 4));
    return name == "Ini_" || name == "End_";
  }
  return false;
}

}  // namespace foresim::formats::tracelib
