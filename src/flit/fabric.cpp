#include "flit/fabric.hpp"

#include <algorithm>
#include <cmath>

#include "errors/input_error.hpp"
#include "units/format.hpp"

namespace foresim::flit {
namespace {

// The arbiters compare channels' numbers in 24 bits, and a lane takes 64 bytes.
constexpr std::uint64_t most_links = 1U << 21U;
constexpr std::uint64_t most_lanes = 1U << 24U;
constexpr std::uint32_t whole_message = 1U << 30U;

void check_topology(const std::string& topology, bool adaptive) {
  const auto among = [&](std::initializer_list<std::string_view> names) {
    return std::ranges::find(names, topology) != names.end();
  };
  if (among({"ring", "mesh", "torus", "hypercube", "fat-tree"})) return;
  if (!among({"star", "racks", "dragonfly"})) {
    throw InputError(
        "the topology \"{}\" has no routers to simulate; choose from ring, mesh, torus, hypercube, fat-tree, "
        "star, racks, dragonfly",
        topology);
  }
  if (adaptive) {
    throw InputError(
        "the topology \"{}\" gives adaptive routing no shortest routes to choose among; use deterministic "
        "routing, or a mesh, torus, hypercube or fat-tree",
        topology);
  }
}

}  // namespace

bool limits_bandwidth(const platform::Topology& topology) {
  for (platform::LinkId link = 0; link < topology.link_count(); ++link) {
    if (!topology.link(link).bandwidth.unlimited()) return true;
  }
  return false;
}

Fabric::Fabric(const platform::Platform& platform, const platform::Shape& shape_to_wire)
    : shape(shape_to_wire),
      keys(platform.routers),
      switching(platform.network.switching),
      nodes(shape.node_count()),
      sides(shape.sides()),
      wraps(platform.network.topology == "ring" || platform.network.topology == "torus") {
  check_topology(platform.network.topology, keys.adaptive);
  choose_virtual_channels(platform.network.topology);
  const std::uint64_t links = shape.link_count();
  if (links > most_links || (is_grid() ? 3 : 1) * links * virtual_channels > most_lanes) {
    throw InputError("a {} with {} virtual channels is too large to simulate flit by flit; make it smaller",
                     shape.description(), virtual_channels);
  }
  choose_cycle();
  lay_channels();
  choose_buffers();
}

void Fabric::choose_virtual_channels(const std::string& topology) {
  // On a ring of three no route has two links, so nothing waits in a circle.
  const bool rings = wraps && std::ranges::any_of(sides, [](std::uint32_t side) { return side > 3; });
  classes = rings || (topology == "dragonfly" && shape.diameter() > 3) ? 2 : 1;
  const std::uint32_t least = classes + (keys.adaptive && is_grid() ? 1 : 0);
  virtual_channels = keys.virtual_channels.value_or(std::max(least, 2U));
  if (virtual_channels >= least) return;
  if (least > classes) {
    throw InputError(
        "adaptive routing on a {} can deadlock with {} virtual channel{}: it keeps {} for blocked packets to "
        "escape by, and needs another to adapt on; give it {} or more",
        shape.description(), virtual_channels, virtual_channels == 1 ? "" : "s", classes, least);
  }
  throw InputError(
      "a {} can deadlock with one virtual channel: packets all round a {} wait for each other's buffers; "
      "give it 2 or more virtual channels",
      shape.description(), rings ? "ring" : "circle of groups");
}

void Fabric::choose_cycle() {
  if (!limits_bandwidth(shape)) return;
  fastest = shape.link(0).bandwidth;
  for (platform::LinkId link = 0; link < shape.link_count(); ++link) {
    if (shape.link(link).bandwidth.unlimited()) {
      throw InputError(
          "the link {} is unlimited and others are not, so routers have no cycle; give it a "
          "bandwidth",
          shape.link_name(link));
    }
    fastest = std::max(fastest, shape.link(link).bandwidth);
  }
  cycle = keys.flit_size / fastest;
  // Time is whole picoseconds.
  if (cycle < Duration{50}) {
    throw InputError("a flit of {} crosses a link of {} in less than 50 ps; make routers.flit_size larger",
                     to_text(keys.flit_size), to_text(fastest));
  }
}

void Fabric::add_channel(Channel channel, const platform::Link& link) {
  double flight = keys.link_cycles.value_or(0);
  if (cycle > Duration::zero()) {
    channel.period = fastest.bytes_per_second() / link.bandwidth.bytes_per_second();
    if (!keys.link_cycles) flight = std::round(to_seconds(link.latency) / to_seconds(cycle));
  }
  if (flight + channel.period > 1e15)
    throw InputError("a flit would take more than 1e15 cycles over one link; check the platform's units");
  const auto wire = static_cast<Cycle>(flight);
  channel.flit_cycles = std::llround(channel.period) + (channel.from_node ? 0 : keys.switch_cycles) + wire;
  channel.credit_cycles = 1 + wire + keys.credit_cycles;
  channels.push_back(channel);
}

void Fabric::lay_channels() {
  if (!is_grid()) injections.resize(nodes);
  for (platform::LinkId link = 0; link < shape.link_count(); ++link) {
    auto [from, to] = shape.cable(link / 2);
    if (link % 2 == 1) std::swap(from, to);
    add_channel({from, to, !is_grid() && from < nodes, !is_grid() && to < nodes}, shape.link(link));
    if (channels.back().from_node) injections[from] = link;
  }
  if (!is_grid()) return;
  for (PortId port = 0; port < (has_port_per_link() ? shape.link_count() : nodes); ++port) {
    const NodeId node = has_port_per_link() ? channels[port].from : port;
    injections.push_back(static_cast<ChannelId>(channels.size()));
    add_channel({.from = node, .to = node, .from_node = true}, {fastest});
    add_channel({.from = node, .to = node, .to_node = true}, {fastest});
  }
}

ChannelId Fabric::ejection_after(ChannelId arrived_by) const {
  if (channels[arrived_by].from_node) return arrived_by + 1;
  return injections[has_port_per_link() ? arrived_by ^ 1U : channels[arrived_by].to] + 1;
}

void Fabric::choose_buffers() {
  // As in the other models, unless the platform tells of packets or buffers.
  if (switching == Switching::store_and_forward && !keys.packet_flits && !keys.buffer_flits) {
    packet_flits = whole_message;
    buffer_flits = 2 * whole_message;
    return;
  }
  packet_flits = keys.packet_flits.value_or(default_packet_flits);
  double in_flight = 0;
  for (const Channel& channel : channels)
    in_flight = std::max(in_flight, std::ceil(static_cast<double>(channel.round_trip()) / channel.period));
  const double packet = packet_flits;
  const double enough =
      switching == Switching::wormhole
          ? in_flight
          : std::max(4 * packet, 2 * packet + in_flight + static_cast<double>(head_cycles()));
  buffer_flits =
      keys.buffer_flits.value_or(static_cast<std::uint32_t>(std::min(enough, 2.0 * whole_message)));
  if (switching != Switching::wormhole && buffer_flits < packet_flits) {
    throw InputError(
        "{0} switching keeps a whole packet in one buffer, and a packet of {1} flits does not fit a buffer "
        "of {2}; give buffers {1} flits or more, shorten the packets, or use wormhole switching",
        switching == Switching::cut_through ? "cut-through" : "store-and-forward", packet_flits,
        buffer_flits);
  }
}

}  // namespace foresim::flit
