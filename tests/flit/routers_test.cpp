#include "flit/routers.hpp"

#include <deque>
#include <map>

#include "rig.hpp"
#include "support/property.hpp"
#include "support/refusal.hpp"

namespace foresim::flit {
namespace {

using testing::HasSubstr;

struct Arrival {
  Delivery delivery;
  Cycle cycle;
};

// Offers all the packets in cycle 1, and runs until nothing moves. No buffer may ever overflow.
std::vector<Arrival> run_to_rest(const Fabric& fabric, Routers& routers, const std::vector<Packet>& packets) {
  std::map<PortId, std::deque<Packet>> queues;
  const auto send_next = [&](PortId port) {
    if (queues[port].empty()) return;
    routers.send(port, queues[port].front());
    queues[port].pop_front();
  };
  for (const Packet& packet : packets) queues[routers.port(packet.source, packet.target)].push_back(packet);
  for (const auto& [port, queue] : queues) send_next(port);
  std::vector<Arrival> arrivals;
  std::uint32_t looked_at = 0;
  for (Cycle cycle = routers.next_busy(); cycle != never; cycle = routers.next_busy()) {
    routers.step(cycle);
    for (const PortId port : routers.freed()) send_next(port);
    for (const Delivery& delivery : routers.delivered()) arrivals.push_back({delivery, cycle});
    const ChannelId channel = ++looked_at % fabric.channels.size();
    EXPECT_LE(std::uint64_t{routers.buffered(channel, 0)} + routers.credits(channel, 0), fabric.buffer_flits);
  }
  return arrivals;
}

Cycle time_for(const Subject& subject, const std::vector<Packet>& packets) {
  Routers routers(subject.fabric);
  return run_to_rest(subject.fabric, routers, packets).back().cycle - 1;
}

Cycle across_mesh(const Keys& keys) {
  return time_for(subject_of(shaped("mesh", "4x4", keys)), {{0, 15, 8}});
}

TEST(Routers, ALonePacketTakesTheTextbookTimeInEachSwitchingMode) {
  // 2 cycles into the first of 7 routers, 5 in each, and 7 more flits behind the head.
  EXPECT_EQ(across_mesh({"network.switching=wormhole"}), 2 + 7 * 5 + 7);
  EXPECT_EQ(across_mesh({"network.switching=cut-through"}), 2 + 7 * 5 + 7);
  // Each router also waits for those 7.
  EXPECT_EQ(across_mesh({"network.switching=store-and-forward"}), 2 + 7 * (5 + 7) + 7);
}

TEST(Routers, ABufferShorterThanACreditsRoundTripStallsThePacket) {
  // With room for one flit, each of the 7 comes a round trip of 5 after the last.
  EXPECT_EQ(across_mesh({"routers.buffer_flits=1"}), 2 + 7 * 5 + 7 * 5);
  EXPECT_EQ(across_mesh({"routers.buffer_flits=4"}), 2 + 7 * 5 + 7 + 1);
  EXPECT_EQ(across_mesh({"routers.buffer_flits=4", "routers.credit_cycles=10"}), 2 + 7 * 5 + 7 + 11);
}

TEST(Routers, TwoPacketsForOneNodeShareItsChannel) {
  // Each alone takes 2 + 2 x 5 + 7 cycles, and the channel needs 8 more for the other.
  EXPECT_EQ(time_for(subject_of(shaped("mesh", "3")), {{0, 1, 8}, {2, 1, 8}}), 19 + 8);
}

TEST(Routers, ASlowLinkPacesTheFlits) {
  const Subject racks = subject_of(
      shaped("racks", "2x2",
             {"network.bandwidth=1GB/s", "network.switch_bandwidth=400MB/s", "routers.packet_flits=1001"}));
  // 1000 flits behind the head, at 2.5 cycles each.
  EXPECT_NEAR(time_for(racks, {{0, 3, 1001}}), 2500 + 20, 5);
}

Keys any_network(bool alike_links) {
  const auto number = [](const std::string& key, int least, int most) {
    return key + "=" + std::to_string(*rc::gen::resize(100, rc::gen::inRange(least, most + 1)));
  };
  const auto one_of = [](const Keys& choices) { return *rc::gen::elementOf(choices); };
  const std::vector<std::pair<std::string, std::string>> shapes{
      {"ring", "4"},          {"ring", "9"},         {"mesh", "4x4"},       {"mesh", "3x2x3"},
      {"torus", "4x4"},       {"torus", "6x5"},      {"torus", "3x3"},      {"torus", "2x4x4"},
      {"hypercube", "4"},     {"fat-tree", "4x4"},   {"fat-tree", "2x3x3"}, {"racks", "3x3"},
      {"dragonfly", "2x3x4"}, {"dragonfly", "1x4x5"}};
  const auto [topology, size] = *rc::gen::elementOf(shapes);
  const bool switched = topology == "fat-tree" || topology == "racks" || topology == "dragonfly";
  Keys keys =
      shaped(topology, size,
             {number("routers.route_cycles", 0, 2), number("routers.allocate_cycles", 0, 2),
              number("routers.switch_cycles", 0, 2), number("routers.link_cycles", 0, 3),
              number("routers.credit_cycles", 0, 2), number("routers.packet_flits", 1, 9),
              number("routers.buffer_flits", 1, 12), number("routers.virtual_channels", 1, 4),
              "routers.ties=" + one_of({"up", "split"}), "routers.node_ports=" + one_of({"one", "per-link"}),
              "routers.routing=" + one_of({"deterministic", "adaptive"}),
              "network.switching=" + one_of({"wormhole", "wormhole", "cut-through", "store-and-forward"})});
  if (!alike_links && switched)
    keys.insert(keys.end(),
                {"network.bandwidth=1GB/s", "network.switch_bandwidth=" + one_of({"0.3GB/s", "4GB/s"})});
  return keys;
}

// Settings that are refused are no case.
std::unique_ptr<Subject> any_subject(bool alike_links, const std::string& traffic) {
  const Keys keys = any_network(alike_links);
  try {
    return std::make_unique<Subject>(classic(keys), 0, traffic);
  } catch (const InputError&) {
    RC_DISCARD("refused");
  }
}

RC_GTEST_PROP(Routers, TheMeanLatencyOfLonePacketsIsTheTheorys, ()) {
  const auto subject = any_subject(true, "uniform");
  const NodeId nodes = subject->fabric.nodes;
  double sum = 0;
  for (NodeId pair = 0; pair < nodes * nodes; ++pair)
    sum +=
        static_cast<double>(time_for(*subject, {{pair / nodes, pair % nodes, subject->fabric.packet_flits}}));
  RC_ASSERT(std::abs(sum / (nodes * nodes) - subject->theory.unloaded_latency) < 1e-9);
}

void check_overload(const Subject& subject, std::uint64_t seed, std::uint32_t packets_each) {
  const Fabric& fabric = subject.fabric;
  Random random(seed, 0);
  std::vector<Packet> packets;
  std::uint64_t flits = 0;
  for (std::uint32_t i = 0; i < packets_each * fabric.nodes; ++i) {
    const NodeId source = i % fabric.nodes;
    const auto length = static_cast<std::uint32_t>(1 + random.next() % fabric.packet_flits);
    packets.push_back({source, subject.traffic.draw_target(source, random), length, i});
    flits += length;
  }
  Routers routers(fabric);
  std::vector<int> times_delivered(packets.size());
  for (const auto& [delivery, cycle] : run_to_rest(fabric, routers, packets)) {
    ++times_delivered.at(delivery.packet.tag);
    RC_ASSERT(delivery.node == packets[delivery.packet.tag].target);
  }
  RC_ASSERT(times_delivered == std::vector<int>(packets.size(), 1));
  RC_ASSERT(routers.flits_received() == flits);
  for (std::uint32_t lane = 0; lane < fabric.channels.size() * fabric.virtual_channels; ++lane) {
    RC_ASSERT(routers.buffered(lane / fabric.virtual_channels, lane % fabric.virtual_channels) == 0U);
    RC_ASSERT(routers.credits(lane / fabric.virtual_channels, lane % fabric.virtual_channels) ==
              fabric.buffer_flits);
  }
}

RC_GTEST_PROP(Routers, AnyOverloadDrainsWithEveryFlitDeliveredOnce, (std::uint64_t seed)) {
  const std::string traffic = *rc::gen::elementOf(Keys{"uniform", "tornado", "hot-spot", "bit-complement"});
  check_overload(*any_subject(false, traffic), seed, 150);
}

std::string refusal_of(const Keys& keys) {
  return refusal([&] { subject_of(keys); });
}

TEST(Fabric, SettingsThatCannotWorkAreRefusedWithTheReason) {
  for (const std::string mode : {"cut-through", "store-and-forward"}) {
    EXPECT_THAT(refusal_of(shaped("mesh", "4x4", {"network.switching=" + mode, "routers.buffer_flits=7"})),
                HasSubstr(mode + " switching keeps a whole packet in one buffer"));
  }
  const Keys one{"routers.virtual_channels=1"};
  EXPECT_THAT(refusal_of(shaped("torus", "4x4", one)), HasSubstr("can deadlock with one virtual channel"));
  EXPECT_THAT(refusal_of(shaped("ring", "4", one)), HasSubstr("can deadlock with one virtual channel"));
  EXPECT_THAT(refusal_of(shaped("dragonfly", "2x2x3", one)), HasSubstr("circle of groups"));
  EXPECT_THAT(refusal_of(shaped("torus", "4x4", {"routers.routing=adaptive", "routers.virtual_channels=2"})),
              HasSubstr("give it 3 or more"));
  EXPECT_THAT(refusal_of({"network.topology=bus"}), HasSubstr("has no routers"));
  EXPECT_THAT(refusal_of({"routers.routing=adaptive"}), HasSubstr("no shortest routes to choose among"));
  EXPECT_THAT(refusal_of(shaped("racks", "2x2", {"network.switch_bandwidth=1GB/s"})),
              HasSubstr("is unlimited"));
}

}  // namespace
}  // namespace foresim::flit
