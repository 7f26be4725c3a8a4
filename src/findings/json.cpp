#include "findings/json.hpp"

#include <absl/strings/str_replace.h>

#include <nlohmann/json.hpp>

#include "diagnostics/json.hpp"

namespace foresim::findings {

using nlohmann::json;

// The library finds these functions by their arguments' namespace.

void to_json(json& out, const Quantity& quantity) {
  static constexpr std::array units{"number",         "seconds",       "bytes",
                                    "bytesPerSecond", "bitsPerSecond", "fraction"};
  out = {{"label", quantity.label},
         {"unit", units.at(static_cast<std::size_t>(quantity.unit))},
         {"logarithmic", quantity.logarithmic}};
}

void to_json(json& out, const Point& point) {
  out = {{"x", point.x}, {"y", point.y}};
  if (point.low != point.high) out.update({{"low", point.low}, {"high", point.high}});
}

void to_json(json& out, const Series& series) {
  static constexpr std::array strokes{"lineAndDots", "line", "dashed", "dots"};
  out = {{"name", series.name},
         {"stroke", strokes.at(static_cast<std::size_t>(series.stroke))},
         {"points", series.points}};
}

void to_json(json& out, const Mark& mark) {
  out = {{"label", mark.label}, {"at", mark.at}, {"series", mark.series}};
}

void to_json(json& out, const BarChart::Bar& bar) { out = {{"label", bar.label}, {"values", bar.values}}; }

namespace {

json block_as_json(const Paragraph& paragraph) {
  return {{"kind", "paragraph"},
          {"text", paragraph.on_a_page.empty() ? paragraph.text : paragraph.on_a_page},
          {"prominent", paragraph.prominent}};
}

json block_as_json(const Table& table) {
  json rows = json::array();
  for (const std::vector<Table::Cell>& cells : table.rows) {
    json& row = rows.emplace_back(json::array());
    for (const Table::Cell& cell : cells) {
      json& value = row.emplace_back();
      if (const auto* number = std::get_if<double>(&cell)) value = *number;
      if (const auto* text = std::get_if<std::string>(&cell)) value = *text;
    }
  }
  return {{"kind", "table"}, {"caption", table.caption}, {"columns", table.columns}, {"rows", rows}};
}

json block_as_json(const LineChart& chart) {
  return {{"kind", "lineChart"},    {"caption", chart.caption}, {"x", chart.x},           {"y", chart.y},
          {"series", chart.series}, {"xMarks", chart.x_marks},  {"yMarks", chart.y_marks}};
}

json block_as_json(const BarChart& chart) {
  return {{"kind", "barChart"},
          {"caption", chart.caption},
          {"length", chart.length},
          {"parts", chart.parts},
          {"bars", chart.bars}};
}

json block_as_json(const HeatMap& map) {
  return {{"kind", "heatMap"},  {"caption", map.caption}, {"xLabel", map.x_label}, {"yLabel", map.y_label},
          {"value", map.value}, {"columns", map.columns}, {"rows", map.rows},      {"values", map.values}};
}

}  // namespace

std::string to_page_text(const json& value) {
  return absl::StrReplaceAll(value.dump(-1, ' ', true, json::error_handler_t::replace), {{"<", "\\u003c"}});
}

json as_json(const Findings& findings, const Diagnostics& diagnostics) {
  json sections = json::array();
  for (const Section& section : findings.sections) {
    json blocks = json::array();
    for (const Block& block : section.blocks)
      blocks.push_back(std::visit([](const auto& each) { return block_as_json(each); }, block));
    sections.push_back({{"title", section.title}, {"blocks", std::move(blocks)}});
  }
  return {{"title", findings.title}, {"diagnostics", diagnostics}, {"sections", std::move(sections)}};
}

}  // namespace foresim::findings
