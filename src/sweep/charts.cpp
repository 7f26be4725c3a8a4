#include "sweep/charts.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <optional>
#include <set>

#include "sweep/readings.hpp"

namespace foresim::sweep {
namespace {

using findings::Unit;

constexpr std::size_t most_series = 8;
constexpr std::size_t most_charts = 12;
constexpr std::size_t most_bars = 32;

// Where an axis's values lie along a line. One that is no finite number, such as "unlimited", lies nowhere.
struct Ruler {
  findings::Quantity quantity;
  std::vector<double> at;
};

bool spans_decades(std::vector<double> values, double ratio) {
  std::erase_if(values, [](double value) { return !std::isfinite(value); });
  return !values.empty() && std::ranges::min(values) > 0 &&
         std::ranges::max(values) >= ratio * std::ranges::min(values);
}

bool evenly_spaced(std::vector<double> values) {
  std::erase_if(values, [](double value) { return !std::isfinite(value); });
  std::ranges::sort(values);
  return values.size() > 2 && values.back() - values[values.size() - 2] < 2 * (values[1] - values[0]);
}

Ruler read_axis(const Axis& axis) {
  const Readings readings = read_values(axis);
  Ruler ruler{{axis.key, readings.unit}, readings.numbers};
  const auto in_bits = [](const std::string& value) { return value.find('b') != std::string::npos; };
  if (readings.unit == Unit::bytes_per_second && std::ranges::any_of(axis.values, in_bits)) {
    ruler.quantity.unit = Unit::bits_per_second;
    for (double& rate : ruler.at) rate *= 8;
  }
  return ruler;
}

std::optional<Ruler> ruler_for(const Results& results, std::size_t axis) {
  Ruler ruler;
  if (axis >= Grid::first_key_axis) {
    ruler = read_axis(results.grid.axes()[axis]);
  } else if (axis == Grid::trace_axis &&
             std::set(results.ranks.begin(), results.ranks.end()).size() == results.ranks.size()) {
    ruler = {{"Ranks"}, {results.ranks.begin(), results.ranks.end()}};
  }
  if (count_finite(ruler.at) < 2) return std::nullopt;
  ruler.quantity.logarithmic = spans_decades(ruler.at, 8) && !evenly_spaced(ruler.at);
  return ruler;
}

class Charts {
 public:
  explicit Charts(const Results& results)
      : results_(results),
        grid_(results.grid),
        axes_(grid_.varying_axes()),
        has_whole_run_(std::ranges::count(results.whole, true) > 0) {
    // The keys come before traces and platforms, in the order in which the user named them.
    std::stable_partition(axes_.begin(), axes_.end(),
                          [](std::size_t axis) { return axis >= Grid::first_key_axis; });
  }

  std::optional<findings::Section> lines() const {
    for (const std::size_t axis : axes_) {
      if (const auto ruler = ruler_for(results_, axis)) return lines_along(axis, *ruler);
    }
    return std::nullopt;
  }

  std::optional<findings::Section> heat_maps() const {
    if (axes_.size() < 2) return std::nullopt;
    const Axis& across = grid_.axes()[axes_[0]];
    const Axis& down = grid_.axes()[axes_[1]];
    findings::Section section{fmt::format("Runtime by {} and {}", across.key, down.key)};
    const std::vector<std::size_t> corners = origins({axes_[0], axes_[1]});
    for (std::size_t index = 0; index < std::min(corners.size(), most_charts); ++index) {
      findings::HeatMap map{grid_.describe(corners[index], std::span(axes_).subspan(2)),
                            across.key,
                            down.key,
                            {},
                            across.values,
                            down.values};
      for (std::size_t cell = 0; cell < down.values.size() * across.values.size(); ++cell) {
        map.values.push_back(runtime(corners[index] + cell / across.values.size() * grid_.stride(axes_[1]) +
                                     cell % across.values.size() * grid_.stride(axes_[0])));
      }
      map.value = {runtime_label(), Unit::seconds, spans_decades(map.values, 20)};
      section.blocks.emplace_back(std::move(map));
    }
    note_omission(section, corners.size());
    return section;
  }

  std::optional<findings::Section> bars() const {
    if (grid_.size() > most_bars) return std::nullopt;
    const std::span parts = std::span(outcome_times).subspan(1);
    findings::BarChart bars{.length = {"Time, as a mean over ranks", Unit::seconds}};
    for (const OutcomeTime& part : parts) bars.parts.emplace_back(part.label);
    for (std::size_t point = 0; point < grid_.size(); ++point) {
      if (std::isnan(runtime(point))) continue;
      findings::BarChart::Bar& bar = bars.bars.emplace_back();
      for (const std::size_t axis : grid_.varying_axes())
        bar.label += (bar.label.empty() ? "" : ", ") + grid_.value(point, axis);
      for (const OutcomeTime& part : parts) bar.values.push_back(results_.outcomes[point].*part.seconds);
    }
    for (const std::size_t axis : grid_.varying_axes())
      bars.caption += (bars.caption.empty() ? "By " : ", ") + grid_.axes()[axis].key;
    return findings::Section{"Where the time goes", {std::move(bars)}};
  }

 private:
  // A part of a run is drawn only where there is no whole one to mistake it for.
  double runtime(std::size_t point) const {
    const bool left_out = results_.outcomes[point].failed() || (has_whole_run_ && !results_.is_whole(point));
    return left_out ? NAN : results_.outcomes[point].runtime;
  }

  std::string runtime_label() const { return has_whole_run_ ? "Runtime" : "Time until the early end"; }

  // The points that stand first along these axes.
  std::vector<std::size_t> origins(const std::vector<std::size_t>& along) const {
    std::vector<std::size_t> found;
    for (std::size_t point = 0; point < grid_.size(); ++point) {
      if (std::ranges::all_of(along, [&](std::size_t axis) { return grid_.position(point, axis) == 0; }))
        found.push_back(point);
    }
    return found;
  }

  static void note_omission(findings::Section& section, std::size_t charts) {
    if (charts <= most_charts) return;
    section.blocks.emplace_back(findings::Paragraph{fmt::format(
        "These are the first {} of {} such charts; results.csv has every point.", most_charts, charts)});
  }

  findings::Section lines_along(std::size_t axis, const Ruler& ruler) const {
    // A chart takes as many of the innermost other axes as fit, and at least one. The rest go in its caption.
    std::vector<std::size_t> outer = grid_.varying_axes();
    std::erase(outer, axis);
    std::vector<std::size_t> inner;
    std::size_t group = 1;
    while (!outer.empty() &&
           (inner.empty() || group * grid_.axes()[outer.back()].values.size() <= most_series)) {
      group *= grid_.axes()[outer.back()].values.size();
      inner.insert(inner.begin(), outer.back());
      outer.pop_back();
    }

    std::vector<findings::LineChart> charts;
    const std::vector<std::size_t> starts = origins({axis});
    for (std::size_t index = 0; index < starts.size(); ++index) {
      if (index % group % most_series == 0)
        charts.push_back({grid_.describe(starts[index], outer), ruler.quantity});
      const std::string name = inner.empty() ? "Runtime" : grid_.describe(starts[index], inner);
      charts.back().series.push_back({.name = name, .points = points_from(starts[index], axis, ruler)});
    }
    findings::Section section{"Runtime against " + ruler.quantity.label};
    std::vector<double> runtimes(grid_.size());
    for (std::size_t point = 0; point < grid_.size(); ++point) runtimes[point] = runtime(point);
    for (findings::LineChart& lines : std::span(charts).first(std::min(charts.size(), most_charts))) {
      // With only one logarithmic axis, steady growth would look like a curve that is flat at one end.
      lines.y = {runtime_label(), Unit::seconds, ruler.quantity.logarithmic && spans_decades(runtimes, 2)};
      section.blocks.emplace_back(std::move(lines));
    }
    note_omission(section, charts.size());
    return section;
  }

  std::vector<findings::Point> points_from(std::size_t start, std::size_t axis, const Ruler& ruler) const {
    std::vector<findings::Point> points;
    for (std::size_t step = 0; step < ruler.at.size(); ++step) {
      const double seconds = runtime(start + step * grid_.stride(axis));
      if (std::isfinite(ruler.at[step]) && std::isfinite(seconds))
        points.push_back({ruler.at[step], seconds});
    }
    std::ranges::stable_sort(points, {}, &findings::Point::x);
    return points;
  }

  const Results& results_;
  const Grid& grid_;
  std::vector<std::size_t> axes_;
  bool has_whole_run_;
};

}  // namespace

std::vector<findings::Section> chart(const Results& results) {
  std::vector<findings::Section> sections;
  if (results.failures() == results.grid.size()) return sections;
  const Charts charts(results);
  for (const auto& section : {charts.lines(), charts.heat_maps(), charts.bars()}) {
    if (section) sections.push_back(*section);
  }
  return sections;
}

}  // namespace foresim::sweep
