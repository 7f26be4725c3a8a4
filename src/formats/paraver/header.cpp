#include "formats/paraver/header.hpp"

#include <filesystem>

#include "formats/words.hpp"
#include "trace/definitions.hpp"

namespace foresim::formats::paraver {
namespace {

class HeaderFields {
 public:
  HeaderFields(const Lines& lines, std::string_view text) : lines_(lines), rest_(text) {}

  bool take(std::string_view expected) {
    if (!rest_.starts_with(expected)) return false;
    rest_.remove_prefix(expected.size());
    return true;
  }

  void expect(std::string_view expected) {
    if (!take(expected)) refuse();
  }

  void skip_past(char letter) {
    if (rest_.find(letter) == std::string_view::npos) refuse();
    rest_.remove_prefix(rest_.find(letter) + 1);
  }

  std::uint64_t number(std::uint64_t least, std::uint64_t most) {
    std::uint64_t value = 0;
    const auto [end, error] = std::from_chars(rest_.begin(), rest_.end(), value);
    if (error != std::errc{} || value < least || value > most) refuse();
    rest_ = {end, rest_.end()};
    return value;
  }

  [[noreturn]] void refuse() const {
    lines_.refuse(
        "the header goes wrong at {}; it reads like \"#Paraver (DATE):9000_ns:1(2):1:2(1:1,1:1),0\"",
        shown(rest_));
  }

 private:
  const Lines& lines_;
  std::string_view rest_;
};

}  // namespace

Header read_header(Lines& lines) {
  std::string_view line;
  while (lines.next(line) && trimmed(line).empty()) line = {};
  HeaderFields fields(lines, trimmed(line));
  fields.expect("#Paraver");
  fields.skip_past(')');
  fields.expect(":");
  Header header{.unit = std::chrono::microseconds{1}, .length = fields.number(0, UINT64_MAX)};
  if (fields.take("_ns")) header.unit = std::chrono::nanoseconds{1};
  if (fields.take("_ms")) header.unit = std::chrono::milliseconds{1};
  fields.take("_us");
  fields.expect(":");
  fields.number(0, UINT32_MAX);
  if (fields.take("(")) fields.skip_past(')');
  fields.expect(":");
  header.first_ranks.push_back(0);
  for (std::uint64_t applications = fields.number(1, trace::max_ranks); applications > 0; --applications) {
    if (!fields.take(":")) fields.expect(",");
    const std::uint64_t tasks = fields.number(1, trace::max_ranks - header.tasks.size());
    for (std::uint64_t task = 0; task < tasks; ++task) {
      fields.expect(task == 0 ? "(" : ",");
      header.tasks.emplace_back().threads = fields.number(0, UINT16_MAX);
      fields.expect(":");
      header.tasks.back().node = fields.number(0, UINT32_MAX);
    }
    fields.expect(")");
    header.first_ranks.push_back(static_cast<trace::Rank>(header.tasks.size()));
    // A count of communicators may follow an application. Extrae writes only a comma between two.
    if (HeaderFields ahead = fields; applications > 1 && ahead.take(",")) {
      ahead.number(0, UINT32_MAX);
      if (ahead.take("(")) continue;
      fields.take(",");
      fields.number(0, UINT32_MAX);
    }
  }
  return header;
}

std::vector<std::string> node_names(const std::string& labels_path) {
  const std::string path = std::filesystem::path(labels_path).replace_extension(".row");
  std::vector<std::string> names;
  if (std::error_code absent; !std::filesystem::exists(path, absent)) return names;
  const StreamedText text(path);
  Lines lines(text);
  bool of_nodes = false;
  for (std::string_view line; lines.next(line);) {
    line = trimmed(line);
    if (line.starts_with("LEVEL ")) {
      of_nodes = line.starts_with("LEVEL NODE ");
    } else if (of_nodes && !line.empty()) {
      names.emplace_back(line);
    }
  }
  return names;
}

}  // namespace foresim::formats::paraver
