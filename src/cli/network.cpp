#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "cli/command.hpp"
#include "cli/or_null.hpp"
#include "cli/progress_line.hpp"
#include "cli/results.hpp"
#include "findings/text.hpp"
#include "flit/study/study.hpp"
#include "web/findings_report.hpp"

namespace foresim::cli {
namespace {

Json point_as_json(const flit::LoadPoint& point, const flit::Theory& theory) {
  return {{"offered", point.offered},
          {"accepted", point.accepted.mean},
          {"accepted_margin", point.accepted.margin},
          {"latency_cycles", point.latency.mean},
          {"latency_margin_cycles", point.latency.margin},
          {"latency_p50_cycles", point.median_latency},
          {"latency_p95_cycles", point.latency_95},
          {"latency_p99_cycles", point.latency_99},
          {"latency_max_cycles", point.longest_latency},
          {"queueing_estimate_cycles", or_null(theory.queueing_latency(point.offered))},
          {"buffer_occupancy", point.occupancy.mean},
          {"fullest_input_occupancy", point.occupancy.fullest},
          {"saturated", point.saturated},
          {"packets", point.packets},
          {"warm_up_cycles", point.warm_up},
          {"measured_cycles", point.measured}};
}

Json burst_as_json(const flit::Burst& burst) {
  Json course = Json::array();
  for (const flit::Burst::Moment& moment : burst.course) {
    course.push_back({{"cycle", moment.cycle},
                      {"offered", moment.offered},
                      {"accepted", moment.accepted},
                      {"latency_cycles", moment.latency},
                      {"backlog_flits", moment.backlog}});
  }
  return {{"normal_load", burst.normal_load},
          {"burst_load", burst.load},
          {"burst_cycles", burst.cycles},
          {"recovered", burst.recovery.has_value()},
          {"recovery_cycles", or_null(burst.recovery)},
          {"estimated_recovery_cycles", or_null(burst.estimated_recovery)},
          {"normal_backlog_flits", burst.normal_backlog},
          {"peak_backlog_flits", burst.peak_backlog},
          {"peak_latency_cycles", burst.peak_latency},
          {"course", course}};
}

Json network_as_json(const flit::Result& result) {
  const flit::Subject& subject = *result.subject;
  const flit::Fabric& fabric = subject.fabric;
  const flit::Theory& theory = subject.theory;
  Json json{{"name", result.name},
            {"topology", subject.platform.network.topology},
            {"shape", subject.shape->description()},
            {"nodes", fabric.nodes},
            {"traffic", subject.traffic.name()},
            {"switching", flit::switching_name(fabric)},
            {"routing", flit::routing_name(fabric)},
            {"virtual_channels", fabric.virtual_channels},
            {"buffer_flits", fabric.buffer_flits},
            {"packet_flits", fabric.packet_flits},
            {"cycle_s", fabric.cycle > Duration::zero() ? Json(to_seconds(fabric.cycle)) : Json()},
            {"bisection_links", theory.bisection_links},
            {"throughput_bound", theory.throughput_bound},
            {"channel_limit", theory.channel_limit},
            {"mean_routers", theory.mean_routers},
            {"unloaded_latency_cycles", theory.unloaded_latency},
            {"saturation_load", result.saturation ? Json(result.saturation->load) : Json()},
            {"peak_throughput", result.saturation ? Json(result.saturation->peak_throughput) : Json()}};
  for (const flit::LoadPoint& point : result.points) json["points"].push_back(point_as_json(point, theory));
  if (result.burst) json["burst"] = burst_as_json(*result.burst);
  return json;
}

class NetworkCommand final : public Command {
 public:
  void declare(Arguments& arguments) override {
    const auto add = [&](const char* names, const char* value, Arguments::Target target, const char* help) {
      arguments.add(names, value, target, help, Need::optional);
    };
    add("--topology", "T,...", &request_.topology,
        "ring, mesh (the default), torus, hypercube, fat-tree, star, racks or dragonfly. Every combination "
        "of the listed values is one network");
    add("--dims", "AxB", &request_.dims,
        "The shape, such as 16x16; for a hypercube also its dimensions, such as 8");
    add("--nodes", "N", &request_.nodes, "In place of --dims, size each topology for so many (64)");
    add("--switching", "S,...", &request_.switching,
        "wormhole (the default), cut-through or store-and-forward");
    add("--routing", "R,...", &request_.routing,
        "deterministic (the default: dimension-order or up-down) or adaptive");
    add("--virtual-channels,--vcs", "N,...", &request_.virtual_channels,
        "Of each channel (2, or as many as needed)");
    add("--buffer-flits,--buffer", "N,...", &request_.buffer_flits,
        "Of each virtual channel (wormhole: a credit's round trip, 5; otherwise four packets)");
    add("--packet-flits", "N,...", &request_.packet_flits, "A packet's length (8)");
    add("--traffic", "PATTERN,...", &request_.traffic,
        "uniform (the default), transpose, bit-complement, neighbour, tornado or hot-spot");
    add("--hot-node", "N", &request_.hot_node, "The hot spot (0)");
    add("--hot-fraction", "FRACTION", &request_.hot_fraction, "Of all packets, that are aimed at it (0.1)");
    add("--loads", "L,...", &request_.loads,
        "In flits a node and cycle (from near idle to twice saturation)");
    add("--no-search", "", &request_.no_search, "Do not look for the saturation point");
    add("--warm-up", "CYCLES", &request_.warm_up, "Before each measurement (2500 or more)");
    add("--cycles", "CYCLES", &request_.cycles, "Of each measurement (10000 or more)");
    add("--burst", "", &request_.burst, "Also overload the network for a while, and time its recovery");
    add("--normal-load", "L", &request_.normal_load, "Before and after the burst (half of saturation)");
    add("--burst-load", "L", &request_.burst_load, "During it (twice saturation)");
    add("--burst-cycles", "CYCLES", &request_.burst_cycles, "Its length (about 20 unloaded latencies)");
    add("-p,--platform", "PLATFORM", &request_.platform,
        "Take the network and routers of a preset or file, in place of the classic four-stage router");
    add("--set", "KEY=VALUE", &request_.overrides, "Override a key, as in routers.link_cycles=4");
    add("--seed", "N", &request_.seed, "For the traffic (1)");
    add("-o,--output", "REPORT.html", &output_, "Also write the charts into a page that opens offline");
    arguments.json_flag(json_);
  }

  int run() override {
    std::optional<StagedFile> report;
    if (!output_.empty()) {
      refuse_to_overwrite(output_, {request_.platform});
      report.emplace(output_);
    }
    ProgressLine progress;
    const auto tell = [&](const std::string& doing) { progress.show(doing); };
    const std::vector<flit::Result> results = flit::run_study(flit::plan_for(request_, tell), tell);
    progress.clear();
    const findings::Findings found = flit::describe(results);
    if (report) web::write_findings_report(found, *report);
    if (!json_) {
      fmt::print("{}", findings::to_text(found));
      if (report) fmt::print("\nThe charts are in {}\n", output_);
      return 0;
    }
    Json json = network_as_json(results.front());
    for (const flit::Result& result : results) json["networks"].push_back(network_as_json(result));
    if (report) json["report"] = output_;
    print_json(json);
    return 0;
  }

 private:
  flit::Request request_;
  std::string output_;
  bool json_ = false;
};

const Registration<NetworkCommand> network_registration{
    "network", "Measure an interconnect's latency and throughput under load, flit by flit",
    "foresim network --topology mesh,torus --dims 16x16 --switching wormhole,cut-through -o network.html"};

}  // namespace
}  // namespace foresim::cli
