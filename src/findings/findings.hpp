// What an analysis, a study or an experiment found, as sentences, tables and charts. A command builds these
// once, and the report and the viewer draw them. Every string is shown as plain text.
#pragma once

#include <cstdint>
#include <string>
#include <variant>
#include <vector>

namespace foresim::findings {

// Numbers are in base units; the unit chooses how they are spelt.
enum class Unit : std::uint8_t { number, seconds, bytes, bytes_per_second, bits_per_second, fraction };

struct Quantity {
  std::string label;
  Unit unit = Unit::number;
  bool logarithmic = false;  // as an axis
};

struct Paragraph {
  std::string text;
  bool prominent = false;
  std::string on_a_page;  // in place of a text that only a terminal's user can follow
};

struct Table {
  using Cell = std::variant<std::monostate, double, std::string>;

  std::string caption;
  std::vector<Quantity> columns;
  std::vector<std::vector<Cell>> rows;
};

struct Point {
  double x = 0;
  double y = 0;
  // An interval around y; there is none when they are equal.
  double low = 0;
  double high = 0;
};

enum class Stroke : std::uint8_t { line_and_dots, line, dashed, dots };

// Series of one name share a colour, such as measured dots and their fitted line.
struct Series {
  std::string name;
  Stroke stroke = Stroke::line_and_dots;
  std::vector<Point> points;
};

// A labelled rule across a chart.
struct Mark {
  std::string label;
  double at = 0;
  std::string series;  // whose colour it has, if it belongs to one
};

struct LineChart {
  std::string caption;
  Quantity x;
  Quantity y;
  std::vector<Series> series;
  std::vector<Mark> x_marks;
  std::vector<Mark> y_marks;
};

// Horizontal bars, each stacked from the same parts.
struct BarChart {
  struct Bar {
    std::string label;
    std::vector<double> values;  // one for each part
  };

  std::string caption;
  Quantity length;
  std::vector<std::string> parts;
  std::vector<Bar> bars;
};

// Those of one page that show the same quantity get one scale of colours.
struct HeatMap {
  std::string caption;
  std::string x_label;
  std::string y_label;
  Quantity value;
  std::vector<std::string> columns;
  std::vector<std::string> rows;
  std::vector<double> values;  // row by row; NaN where there is none
};

using Block = std::variant<Paragraph, Table, LineChart, BarChart, HeatMap>;

struct Section {
  std::string title;
  std::vector<Block> blocks;
};

struct Findings {
  std::string title;
  std::vector<Section> sections;
};

}  // namespace foresim::findings
