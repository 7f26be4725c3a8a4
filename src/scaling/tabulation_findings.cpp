#include "scaling/tabulation_findings.hpp"

#include <absl/strings/str_join.h>
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "scaling/blocks.hpp"
#include "scaling/platform_constants.hpp"

namespace foresim::scaling {
namespace {

class FormulaSection {
 public:
  FormulaSection(const Tabulation& tabulation, bool sized) : tabulation_(tabulation), sized_(sized) {}

  findings::Section make() const {
    findings::Section section{tabulation_.platform};
    for (const std::string& source : tabulation_.sources()) {
      section.blocks.emplace_back(
          findings::Paragraph{fmt::format("Against the {} runs the formula is off by {} on average.", source,
                                          as_percent(tabulation_.mean_error(source))),
                              true});
    }
    section.blocks.emplace_back(findings::Paragraph{limits(), true});
    if (!tabulation_.constants.empty()) section.blocks.emplace_back(findings::Paragraph{constants()});
    section.blocks.insert(section.blocks.end(), {time_chart(), speedup_chart(), values()});
    if (tabulation_.lines.size() > 1) section.blocks.emplace_back(efficiency_map());
    if (!tabulation_.checks.empty()) section.blocks.emplace_back(checks());
    if (tabulation_.isoefficiency) add_isoefficiency(section, *tabulation_.isoefficiency);
    return section;
  }

 private:
  std::string label(double size) const { return sized_ ? "n = " + as_number(size) : "Formula"; }

  std::string limits() const {
    std::vector<std::string> sentences;
    for (const Tabulation::Line& line : tabulation_.lines) {
      const std::string start = sized_ ? fmt::format("At {} more", label(line.size)) : "More";
      const std::optional<double> last = line.last_paying_count;
      if (line.values.size() == 1) {
        sentences.push_back(fmt::format("{}: {}.", label(line.size), as_time(line.values.front().seconds)));
      } else {
        sentences.push_back(fmt::format("{} ranks {} {}.", start,
                                        last ? "stop paying beyond" : "still pay at",
                                        as_number(last.value_or(line.values.back().ranks))));
      }
    }
    return absl::StrJoin(sentences, " ");
  }

  std::string constants() const {
    std::vector<std::string> values;
    for (const auto& [name, value] : tabulation_.constants) {
      const bool is_time = name != "cores" && std::ranges::count(platform_constant_names, name) > 0;
      values.push_back(fmt::format("{} = {}", name, is_time ? as_time(value) : as_number(value)));
    }
    return fmt::format("With {}.", absl::StrJoin(values, ", "));
  }

  std::set<double> counts() const {
    std::set<double> all;
    for (const Tabulation::Line& line : tabulation_.lines) {
      for (const Tabulation::Value& value : line.values) all.insert(value.ranks);
    }
    return all;
  }

  static Tabulation::Value value_at(const Tabulation::Line& line, double ranks) {
    const auto found = std::ranges::find(line.values, ranks, &Tabulation::Value::ranks);
    return found != line.values.end() ? *found
                                      : Tabulation::Value{ranks, NAN, {.speedup = NAN, .efficiency = NAN}};
  }

  findings::Table values() const {
    findings::Table table{fmt::format("The time, and the speed-up over {}", as_ranks(*counts().begin())),
                          {ranks_axis}};
    for (const Tabulation::Line& line : tabulation_.lines)
      table.columns.insert(table.columns.end(), {{label(line.size), findings::Unit::seconds}, speedup_axis});
    for (const double ranks : counts()) {
      auto& row = table.rows.emplace_back(1, ranks);
      for (const Tabulation::Line& line : tabulation_.lines) {
        const Tabulation::Value value = value_at(line, ranks);
        row.insert(row.end(), {value.seconds, value.speedup.speedup});
      }
    }
    return table;
  }

  findings::Table checks() const {
    findings::Table table{"The formula beside the runs",
                          {{"Run"},
                           ranks_axis,
                           runtime_axis,
                           {"Formula", findings::Unit::seconds},
                           {"Error", findings::Unit::fraction}}};
    if (sized_) table.columns.insert(table.columns.begin() + 1, size_axis);
    for (const Tabulation::Check& check : tabulation_.checks) {
      std::vector<findings::Table::Cell> row{check.run.platform, check.run.ranks, check.run.runtime(),
                                             check.seconds, check.error()};
      if (sized_) row.insert(row.begin() + 1, check.run.setting().size);
      table.rows.push_back(row);
    }
    return table;
  }

  findings::LineChart time_chart() const {
    findings::LineChart chart{
        tabulation_.checks.empty() ? "Runtime" : "Runtime; the formula is a line, and runs are dots",
        ranks_axis, runtime_axis};
    for (const Tabulation::Line& line : tabulation_.lines) {
      findings::Series formula{label(line.size), findings::Stroke::line};
      for (const Tabulation::Value& value : line.values)
        formula.points.push_back({value.ranks, value.seconds});
      chart.series.push_back(formula);
      for (const std::string& source : tabulation_.sources()) {
        findings::Series runs{sized_ ? fmt::format("{}, {}", label(line.size), source) : source,
                              findings::Stroke::dots};
        for (const Tabulation::Check& check : tabulation_.checks) {
          if (check.run.platform == source && (!sized_ || check.run.size == line.size))
            runs.points.push_back({check.run.ranks, check.run.runtime()});
        }
        if (!runs.points.empty()) chart.series.push_back(runs);
      }
    }
    return chart;
  }

  findings::LineChart speedup_chart() const {
    findings::LineChart chart{"Speed-up", ranks_axis, speedup_axis};
    for (const Tabulation::Line& line : tabulation_.lines) {
      findings::Series& series =
          chart.series.emplace_back(findings::Series{label(line.size), findings::Stroke::line});
      for (const Tabulation::Value& value : line.values)
        series.points.push_back({value.ranks, value.speedup.speedup});
    }
    chart.series.push_back(ideal_speedup(*counts().begin(), *counts().rbegin()));
    return chart;
  }

  findings::HeatMap efficiency_map() const {
    findings::HeatMap map{"Efficiency", ranks_axis.label, size_axis.label, efficiency_axis};
    const std::set<double> all = counts();
    for (const double ranks : all) map.columns.push_back(as_number(ranks));
    for (const Tabulation::Line& line : tabulation_.lines) {
      map.rows.push_back(as_number(line.size));
      for (const double ranks : all) map.values.push_back(value_at(line, ranks).speedup.efficiency);
    }
    return map;
  }

  const Tabulation& tabulation_;
  bool sized_;
};

}  // namespace

findings::Findings findings_of(const Formula& formula, std::span<const Tabulation> tabulations) {
  findings::Findings result{"t = " + formula.text()};
  for (const Tabulation& tabulation : tabulations)
    result.sections.push_back(FormulaSection(tabulation, formula.uses_size()).make());
  return result;
}

}  // namespace foresim::scaling
