#include "sim/hardware/fabric/fabric.hpp"

#include <algorithm>

namespace foresim::sim {

Fabric::Fabric(const Surroundings& around)
    : engine_(around.engine),
      cores_(around.cores),
      network_(around.platform.network),
      topology_(around.topology),
      ports_a_node_(std::max(network_.rails / around.platform.mpi.rails_per_rank, 1U)),
      port_bandwidth_(network_.bandwidth * (1.0 * network_.rails / ports_a_node_)),
      passages_(engine_),
      link_count_(topology_.link_count()),
      links_(link_count_),
      rested_at_(link_count_) {}

platform::Link Fabric::path(platform::NodeId from, platform::NodeId to) {
  route_.clear();
  topology_.route(from, to, route_);
  platform::Link whole;
  for (const platform::LinkId id : route_) extend(whole, topology_.link(id));
  return whole;
}

[[gnu::noinline]] Slot Fabric::find_figures(platform::LinkId id) {
  const platform::Link link = topology_.link(id);
  const auto [place, is_new] = places_of_figures_.try_emplace(
      {link.bandwidth.bytes_per_second(), link.latency.count()}, static_cast<Slot>(figures_.size()));
  if (is_new) figures_.push_back(link);
  return place->second;
}

void Fabric::notify(const Transfer& notice, Duration latency) {
  engine_.soon(notice.left);
  engine_.after(latency, notice.arrived);
}

Duration Fabric::take_tokens(platform::LinkId link, Bandwidth rate, double bytes) {
  Duration& rested_at = rested_at_[link];
  const Duration rested = std::max(rested_at, engine_.now());
  rested_at = Engine::later(rested, from_seconds(bytes / rate.bytes_per_second()));
  return rested;
}

[[gnu::noinline]] double Fabric::spend_burst(double bytes) {
  double allowed = bytes;
  for (const platform::LinkId link : route_) {
    const Bandwidth rate = figures_of(links_[link]).bandwidth;
    if (rate.unlimited()) continue;
    const Duration resting = take_tokens(link, rate, bytes) - engine_.now();
    allowed = std::min(
        allowed, static_cast<double>(network_.burst.count()) - to_seconds(resting) * rate.bytes_per_second());
  }
  return bytes - std::max(allowed, 0.0);
}

void Fabric::hold_for_kernels(const Transfer& transfer, double bytes, Signal passed) {
  if (!takes_cpu()) return;
  passages_.expect_more(passed, 2);
  cores_.handle_bytes(transfer.from.node, Cores::Direction::out, bytes, passed);
  cores_.handle_bytes(transfer.to.node, Cores::Direction::in, bytes, passed);
}

std::vector<Usage> Fabric::busiest_links(std::size_t count) const {
  struct Load {
    double busy_seconds;
    Bytes bytes;
    platform::LinkId link;
  };
  std::vector<Load> loads;
  const auto add = [&](platform::LinkId link) {
    if (const Bytes bytes = carried(link); bytes > Bytes{})
      loads.push_back({to_seconds(bytes / topology_.link(link).bandwidth), bytes, link});
  };
  if (routes_by_itself()) {
    for (platform::LinkId link = 0; link < link_count_; ++link) add(link);
  } else {
    links_.for_each([&](std::size_t link, const LinkState& state) {
      if (state.carried > Bytes{}) add(static_cast<platform::LinkId>(link));
    });
  }
  const auto shown = static_cast<std::ptrdiff_t>(std::min(count, loads.size()));
  std::ranges::partial_sort(loads, loads.begin() + shown, [](const Load& a, const Load& b) {
    return std::tie(b.busy_seconds, b.bytes, a.link) < std::tie(a.busy_seconds, a.bytes, b.link);
  });
  std::vector<Usage> usages;
  for (const Load& load : std::span(loads).first(shown))
    usages.push_back({topology_.link_name(load.link), load.bytes, load.busy_seconds});
  return usages;
}

}  // namespace foresim::sim
