// A study's results as sentences, tables and charts.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "findings/text.hpp"
#include "flit/study/study.hpp"
#include "units/format.hpp"

namespace foresim::flit {
namespace {

using findings::LineChart;
using findings::Paragraph;
using findings::Section;
using findings::Series;
using findings::Stroke;
using findings::Table;
using findings::Unit;
using Results = std::vector<Result>;

constexpr const char* offered_label = "Offered load, flits a node and cycle";
constexpr const char* latency_label = "Latency, cycles";
constexpr const char* since_burst_label = "Cycles since the burst began";

std::string spelt(double number) { return findings::spell(number, Unit::number); }

template <typename Number>
Table::Cell cell(const std::optional<Number>& number) {
  return number ? Table::Cell(static_cast<double>(*number)) : Table::Cell();
}

findings::Point with_interval(double x, const Estimate& y) {
  return {x, y.mean, y.mean - y.margin, y.mean + y.margin};
}

std::string verdict_on(const Result& result) {
  const Subject& subject = *result.subject;
  const Theory& theory = subject.theory;
  const std::string idle = fmt::format("Unloaded, a packet takes {} cycles.", spelt(theory.unloaded_latency));
  if (!result.saturation) return fmt::format("{}. {}", result.name, idle);
  const double load = result.saturation->load;
  std::string rate;
  if (!subject.fabric.fastest.unlimited())
    rate = fmt::format(" ({} a node)", to_text(subject.fabric.fastest * load));
  std::string share;
  if (!subject.fabric.keys.adaptive) {
    share = fmt::format(", with its busiest channel {:.0f}% used",
                        std::min(100 * load / theory.channel_limit, 100.0));
  }
  return fmt::format("{}: saturates at {} flits a node and cycle{}{}. {}", result.name, spelt(load), rate,
                     share, idle);
}

Table limits_table(const Results& results) {
  Table table{.caption =
                  "Loads are in flits a node and cycle. The bound is the bisection's, for uniform traffic; "
                  "the channel limit fills the busiest channel of this traffic's deterministic routes.",
              .columns = {{"Network"},
                          {"Nodes"},
                          {"Bisection links"},
                          {"Bound"},
                          {"Channel limit"},
                          {"Saturation"},
                          {"Peak accepted"},
                          {"Unloaded latency"}}};
  for (const Result& result : results) {
    const Theory& theory = result.subject->theory;
    const auto found = [&](double Saturation::*figure) {
      return result.saturation ? Table::Cell((*result.saturation).*figure) : Table::Cell();
    };
    table.rows.push_back({result.name, static_cast<double>(result.subject->fabric.nodes),
                          static_cast<double>(theory.bisection_links), theory.throughput_bound,
                          theory.channel_limit, found(&Saturation::load), found(&Saturation::peak_throughput),
                          theory.unloaded_latency});
  }
  return table;
}

// As far as the measured latencies go, since it rises without limit.
Series queueing_series(const Result& result, double highest) {
  constexpr int steps = 100;
  const Theory& theory = result.subject->theory;
  const double last = std::min(theory.channel_limit, result.points.back().offered);
  Series series{result.name, Stroke::dashed};
  for (int step = 0; step <= steps; ++step) {
    const double load = last * step / steps;
    const std::optional<double> latency = theory.queueing_latency(load);
    if (!latency || *latency > highest) break;
    series.points.push_back({load, *latency});
  }
  return series;
}

std::vector<findings::Mark> saturation_marks(const Results& results) {
  std::vector<findings::Mark> marks;
  for (const Result& result : results) {
    if (result.saturation) marks.push_back({"saturation", result.saturation->load, result.name});
  }
  return marks;
}

std::vector<LineChart> latency_charts(const Results& results) {
  LineChart mean{"Mean latency up to saturation, with its 95% interval. Dashed: the queueing estimate.",
                 {offered_label},
                 {latency_label}};
  LineChart tail{"Tail latency up to saturation: 99% of packets are faster.",
                 {offered_label},
                 {"99th percentile, cycles"}};
  double highest = 0;
  for (const Result& result : results) {
    Series& means = mean.series.emplace_back(Series{result.name});
    Series& tails = tail.series.emplace_back(Series{result.name});
    for (const LoadPoint& point : result.points) {
      if (point.saturated) continue;
      means.points.push_back(with_interval(point.offered, point.latency));
      tails.points.push_back({point.offered, point.latency_99});
      highest =
          std::fmax(highest, std::fmax(point.latency.mean, 2 * result.subject->theory.unloaded_latency));
    }
  }
  for (const Result& result : results) mean.series.push_back(queueing_series(result, highest));
  mean.x_marks = tail.x_marks = saturation_marks(results);
  // The last points are many times the first, and would flatten the rest.
  mean.y.logarithmic = tail.y.logarithmic = true;
  return {mean, tail};
}

LineChart throughput_chart(const Results& results) {
  LineChart chart{"Accepted against offered load. Dashed: all that is offered, up to the channel limit.",
                  {offered_label},
                  {"Accepted, flits a node and cycle"}};
  for (const Result& result : results) {
    Series& series = chart.series.emplace_back(Series{result.name});
    for (const LoadPoint& point : result.points)
      series.points.push_back(with_interval(point.offered, point.accepted));
  }
  for (const Result& result : results) {
    const double last = result.points.back().offered;
    const double limit = std::min(result.subject->theory.channel_limit, last);
    chart.series.push_back({result.name, Stroke::dashed, {{0, 0}, {limit, limit}, {last, limit}}});
  }
  chart.x_marks = saturation_marks(results);
  return chart;
}

LineChart occupancy_chart(const Results& results) {
  LineChart chart{"How full the routers' buffers are. Dashed: the fullest input.",
                  {offered_label},
                  {"Buffer space in use", Unit::fraction}};
  for (const Result& result : results) {
    Series mean{result.name};
    Series fullest{result.name, Stroke::dashed};
    for (const LoadPoint& point : result.points) {
      mean.points.push_back({point.offered, point.occupancy.mean});
      fullest.points.push_back({point.offered, point.occupancy.fullest});
    }
    chart.series.insert(chart.series.end(), {mean, fullest});
  }
  return chart;
}

Section summary_section(const Results& results) {
  Section section{"Under load"};
  for (const Result& result : results) section.blocks.emplace_back(Paragraph{verdict_on(result), true});
  section.blocks.emplace_back(limits_table(results));
  const std::vector<LineChart> latencies = latency_charts(results);
  section.blocks.insert(section.blocks.end(),
                        {latencies[0], throughput_chart(results), latencies[1], occupancy_chart(results)});
  return section;
}

std::string recovery_of(const Result& result) {
  const Burst& burst = *result.burst;
  const std::string course = fmt::format("{}: after {} cycles at a load of {}, and back at {},", result.name,
                                         burst.cycles, spelt(burst.load), spelt(burst.normal_load));
  if (burst.recovery) return fmt::format("{} it recovers in {} cycles.", course, *burst.recovery);
  return fmt::format("{} it has not recovered in {} cycles, and accepts {}.", course, burst.waited,
                     spelt(burst.course.back().accepted));
}

Section burst_section(const Results& results) {
  Section section{"A burst"};
  Table table{.caption =
                  "Backlogs are in flits a node, queued or on their way. The estimate is for a network that "
                  "goes on working at its saturation point.",
              .columns = {{"Network"},
                          {"Normal backlog"},
                          {"Peak backlog"},
                          {"Peak latency"},
                          {"Recovery, cycles"},
                          {"Estimate"}}};
  LineChart backlog{"Flits that are queued or on their way.", {since_burst_label}, {"Backlog, flits a node"}};
  LineChart flow{"Accepted load. Dashed: offered.", {since_burst_label}, {"Flits a node and cycle"}};
  LineChart latency{"Mean latency of the packets that arrive.", {since_burst_label}, {latency_label}};
  for (const Result& result : results) {
    const Burst& burst = *result.burst;
    section.blocks.emplace_back(Paragraph{recovery_of(result), true});
    table.rows.push_back({result.name, burst.normal_backlog, burst.peak_backlog, burst.peak_latency,
                          cell(burst.recovery), cell(burst.estimated_recovery)});
    const auto series_of = [&](double Burst::Moment::*figure, Stroke stroke) {
      Series series{result.name, stroke};
      for (const Burst::Moment& moment : burst.course)
        series.points.push_back({moment.cycle, moment.*figure});
      return series;
    };
    backlog.series.push_back(series_of(&Burst::Moment::backlog, Stroke::line));
    flow.series.push_back(series_of(&Burst::Moment::accepted, Stroke::line));
    flow.series.push_back(series_of(&Burst::Moment::offered, Stroke::dashed));
    latency.series.push_back(series_of(&Burst::Moment::latency, Stroke::line));
    if (&result == results.data())
      backlog.x_marks.push_back({"burst ends", static_cast<double>(burst.cycles)});
    if (burst.recovery)
      backlog.x_marks.push_back(
          {"recovered", static_cast<double>(burst.cycles + *burst.recovery), result.name});
  }
  section.blocks.insert(section.blocks.end(), {table, backlog, flow, latency});
  return section;
}

std::string settings_of(const Subject& subject) {
  const Fabric& fabric = subject.fabric;
  std::string text = fmt::format(
      "A {} under {} traffic, with {} switching and {} routing. Each channel has {} virtual channel{} of {} "
      "flits, and a packet has {}. A route passes {} routers on average.",
      subject.shape->description(), subject.traffic.name(), switching_name(fabric), routing_name(fabric),
      fabric.virtual_channels, fabric.virtual_channels == 1 ? "" : "s", fabric.buffer_flits,
      fabric.packet_flits, spelt(subject.theory.mean_routers));
  if (fabric.cycle > Duration::zero())
    text +=
        fmt::format(" A flit is {}, and a cycle {}.", to_text(fabric.keys.flit_size), to_text(fabric.cycle));
  if (subject.theory.sampled) text += " The theory's figures come from a sample of the routes.";
  return text;
}

Table points_table(const Result& result) {
  Table table{.caption =
                  "Latencies are in cycles, and ± is the 95% interval. Where the network is saturated they "
                  "grow with the run's length.",
              .columns = {{"Offered"},
                          {"Accepted"},
                          {"±"},
                          {"Latency"},
                          {"±"},
                          {"Median"},
                          {"99%"},
                          {"Queueing estimate"},
                          {"Buffers in use", Unit::fraction},
                          {"State"}}};
  for (const LoadPoint& point : result.points) {
    table.rows.push_back({point.offered, point.accepted.mean, std::ceil(point.accepted.margin * 1e4) / 1e4,
                          point.latency.mean, point.latency.margin, point.median_latency, point.latency_99,
                          cell(result.subject->theory.queueing_latency(point.offered)), point.occupancy.mean,
                          point.saturated ? "saturated" : "steady"});
  }
  return table;
}

// At the first load that saturates it, or else the last.
findings::HeatMap router_map(const Result& result) {
  const auto point = std::find_if(result.points.begin(), result.points.end() - 1,
                                  [](const LoadPoint& each) { return each.saturated; });
  const std::vector<std::uint32_t>& sides = result.subject->fabric.sides;
  findings::HeatMap map{.caption = fmt::format("Where flits wait at a load of {}: each router's buffers.",
                                               spelt(point->offered)),
                        .x_label = "First dimension",
                        .y_label = "Second dimension",
                        .value = {"Buffer space in use", Unit::fraction},
                        .values = point->occupancy.by_router};
  for (std::uint32_t x = 0; x < sides[0]; ++x) map.columns.push_back(std::to_string(x));
  for (std::uint32_t y = 0; y < sides[1]; ++y) map.rows.push_back(std::to_string(y));
  return map;
}

}  // namespace

findings::Findings describe(const Results& results) {
  findings::Findings described{.sections = {summary_section(results)}};
  described.title = results.size() == 1 ? "A " + results[0].name : fmt::format("{} networks", results.size());
  if (results[0].burst) described.sections.push_back(burst_section(results));
  for (const Result& result : results) {
    Section section{results.size() == 1 ? "At each load" : result.name,
                    {Paragraph{settings_of(*result.subject)}, points_table(result)}};
    if (result.subject->fabric.sides.size() == 2) section.blocks.emplace_back(router_map(result));
    described.sections.push_back(std::move(section));
  }
  return described;
}

}  // namespace foresim::flit
