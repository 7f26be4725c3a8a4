#include "sweep/results.hpp"

#include <absl/strings/str_replace.h>
#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <nlohmann/json.hpp>

#include "files/csv.hpp"
#include "sweep/store.hpp"

namespace foresim::sweep {
namespace {

constexpr std::size_t most_remarks = 10;

// Remarks that differ only in their numbers count as one.
template <typename RemarksOf>
std::vector<std::string> collate(const Results& results, RemarksOf remarks_of) {
  struct Remark {
    std::string text;
    std::size_t first = 0;
    std::size_t points = 0;
    bool alike = true;
  };
  std::vector<Remark> remarks;
  std::map<std::string, std::size_t> by_words;
  for (std::size_t point = 0; point < results.outcomes.size(); ++point) {
    for (const std::string& text : remarks_of(results.outcomes[point])) {
      std::string words = text;
      std::erase_if(words, [](char letter) { return letter >= '0' && letter <= '9'; });
      const auto [found, is_new] = by_words.try_emplace(words, remarks.size());
      if (is_new) remarks.push_back({text, point});
      Remark& remark = remarks[found->second];
      ++remark.points;
      remark.alike = remark.alike && remark.text == text;
    }
  }
  std::vector<std::string> lines;
  for (const auto& [text, first, points, alike] : remarks) {
    if (lines.size() == most_remarks) {
      lines.push_back(fmt::format("and {} others, which results.json lists", remarks.size() - most_remarks));
      break;
    }
    const std::string more =
        points > 1 ? fmt::format(" (and {} more {})", points - 1, points > 2 ? "points" : "point") : "";
    const bool everywhere = alike && points == results.outcomes.size();
    lines.push_back(everywhere ? text : fmt::format("{}{}: {}", results.grid.describe(first), more, text));
  }
  return lines;
}

nlohmann::ordered_json point_as_json(const Results& results, std::size_t point) {
  const Grid& grid = results.grid;
  const Outcome& outcome = results.outcomes[point];
  nlohmann::ordered_json json{{"trace", grid.value(point, Grid::trace_axis)},
                              {"platform", grid.value(point, Grid::platform_axis)},
                              {"settings", nlohmann::ordered_json::object()},
                              {"ranks", results.ranks_at(point)}};
  for (std::size_t axis = Grid::first_key_axis; axis < grid.axes().size(); ++axis)
    json["settings"][grid.axes()[axis].key] = grid.value(point, axis);
  for (const OutcomeTime& time : outcome_times) {
    json[time.key] = nullptr;
    if (!outcome.failed()) json[time.key] = outcome.*time.seconds;
  }
  json["warnings"] = outcome.warnings;
  if (outcome.failed()) json["error"] = outcome.error;
  return json;
}

}  // namespace

std::size_t Results::failures() const { return std::ranges::count_if(outcomes, &Outcome::failed); }

std::vector<std::string> Results::warnings() const {
  return collate(*this, [](const Outcome& outcome) { return outcome.warnings; });
}

std::vector<std::string> Results::errors() const {
  return collate(*this, [](const Outcome& outcome) {
    return std::vector<std::string>(outcome.failed() ? 1 : 0, outcome.error);
  });
}

std::string to_csv(const Results& results) {
  const Grid& grid = results.grid;
  std::string csv;
  for (const Axis& axis : grid.axes()) csv += csv_cell(axis.key) + ",";
  csv += "ranks,";
  for (const OutcomeTime& time : outcome_times) csv += fmt::format("{},", time.key);
  csv += "error\n";
  for (std::size_t point = 0; point < grid.size(); ++point) {
    const Outcome& outcome = results.outcomes[point];
    for (std::size_t axis = 0; axis < grid.axes().size(); ++axis)
      csv += csv_cell(grid.value(point, axis)) + ",";
    csv += fmt::format("{},", results.ranks_at(point));
    for (const OutcomeTime& time : outcome_times)
      csv += outcome.failed() ? "," : fmt::format("{},", outcome.*time.seconds);
    csv += csv_cell(absl::StrReplaceAll(outcome.error, {{"\n ", ""}, {"\n", " "}})) + "\n";
  }
  return csv;
}

std::string to_json_text(const Results& results) {
  nlohmann::ordered_json json{{"format_version", format_version},
                              {"failed", results.failures()},
                              {"axes", nlohmann::ordered_json::array()},
                              {"points", nlohmann::ordered_json::array()}};
  for (const Axis& axis : results.grid.axes())
    json["axes"].push_back({{"key", axis.key}, {"values", axis.values}});
  for (std::size_t point = 0; point < results.grid.size(); ++point)
    json["points"].push_back(point_as_json(results, point));
  return json.dump(2, ' ', false, nlohmann::ordered_json::error_handler_t::replace) + "\n";
}

}  // namespace foresim::sweep
