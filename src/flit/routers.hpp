// All routers of a network, cycle by cycle: input buffers, virtual channels and credits.
//
// A lane is one virtual channel of one channel. A packet's head is routed at the front of a lane's buffer, is
// given a lane to go on by, and holds it until its tail has gone. Each cycle a switch moves at most one flit
// from each input and one to each output, matched by one round of iSLIP.
//
// A cycle costs only what moves in it. No router is ever visited: a lane is in `ready_` while it has both a
// flit and a credit, and otherwise sleeps until the arrival, the credit or the release that it lacks. A
// buffer is a count of flits and a chain of packets, so depth takes no memory.
#pragma once

#include <cstdint>
#include <deque>
#include <memory>
#include <queue>
#include <span>
#include <vector>

#include "flit/fabric.hpp"
#include "flit/routing/routing.hpp"

namespace foresim::flit {

struct Packet {
  NodeId source = 0;
  NodeId target = 0;
  std::uint32_t flits = 1;  // at most Fabric::packet_flits
  std::uint64_t tag = 0;    // the sender's own
};

struct Delivery {
  Packet packet;
  NodeId node = 0;  // where it came out
};

class Routers {
 public:
  // `fabric` must outlive the routers.
  explicit Routers(const Fabric& fabric);

  PortId port(NodeId source, NodeId target) const { return routing_->port(source, target); }
  bool is_free(PortId port) const { return lanes_[first_inlet_ + port].front == none; }
  // The port must be free. The packet's head can leave in the next step.
  void send(PortId port, const Packet& packet);

  // The first cycle in which anything will happen, or `never`.
  Cycle next_busy() const;
  // `cycle` must be later than the last one stepped, and no later than next_busy(), unless that is because of
  // a packet sent since.
  void step(Cycle cycle);
  // In the last step: the ports that a packet's tail left, and the packets whose tails arrived.
  std::span<const PortId> freed() const { return freed_; }
  std::span<const Delivery> delivered() const { return delivered_; }

  std::uint64_t flits_received() const { return flits_received_; }
  // Of all packets that have been given a lane of the channel.
  std::uint64_t flits_routed(ChannelId channel) const { return arbiters_[channel].flits_routed; }
  // At the channel's far end.
  std::uint32_t buffered(ChannelId channel, std::uint32_t lane) const {
    return lanes_[channel * width_ + lane].buffered;
  }
  std::uint32_t credits(ChannelId channel, std::uint32_t lane) const {
    return lanes_[channel * width_ + lane].credits;
  }

 private:
  using LaneId = std::uint32_t;
  using PacketId = std::uint32_t;

  enum class Stage : std::uint8_t { gathering, routing, moving };

  // After the channels' lanes comes an inlet for each port: a lane that holds the packet being sent.
  struct alignas(64) Lane {
    // What the sending end knows.
    std::uint32_t credits = 0;
    LaneId holder = none;
    std::uint32_t queue = none;  // where those who want it wait
    // The receiving end.
    std::uint32_t buffered = 0;
    PacketId front = none;
    PacketId back = none;
    PacketId head = none;         // the front packet, until its first flit has gone
    std::uint32_t remaining = 0;  // of the front packet's flits
    LaneId next = none;           // that the front packet holds
    LaneId waiting_behind = none;
    ChannelId channel = 0;
    ChannelId next_channel = 0;
    std::uint8_t index = 0;  // within the channel
    Stage stage = Stage::gathering;
  };

  struct Flying {
    Packet packet;
    // In the buffer that holds this one's tail. That is one buffer, however many the packet spans.
    PacketId behind = none;
  };

  struct Due {
    Cycle cycle = 0;
    LaneId lane = 0;
    PacketId head = none;  // of a flit that is one

    bool operator>(const Due& other) const {
      return std::pair(cycle, lane) > std::pair(other.cycle, other.lane);
    }
  };

  // All that is in a line takes equally long, so it stays sorted.
  struct DelayLine {
    Cycle cycles = 0;
    std::deque<Due> items;

    void add(Cycle now, LaneId lane, PacketId head = none) { items.push_back({now + cycles, lane, head}); }
    Cycle next() const { return items.empty() ? never : items.front().cycle; }
    template <typename Action>
    void take_due(Cycle now, Action action) {
      for (; next() <= now; items.pop_front()) action(items.front());
    }
  };

  // Both ends of a channel. Turns go round by unsigned differences from the `_turn` numbers.
  struct Arbiter {
    // As a switch's output.
    ChannelId input_turn = 0;
    std::uint32_t best_input = none;
    std::uint32_t free_lane_turn = 0;
    // As the next switch's input.
    ChannelId output_turn = 0;
    std::uint32_t best_output = none;
    std::uint32_t lane_turn = 0;

    DelayLine* flits = nullptr;
    DelayLine* credits = nullptr;  // none for an inlet
    std::uint64_t flits_routed = 0;
  };

  struct Request {
    LaneId lane;
    ChannelId input;
    ChannelId output;
    std::uint32_t index;  // of the lane
    std::uint32_t rank = none;
  };

  // Lanes whose packets wait for a lane, oldest first. With one route for each packet there is a queue for
  // each class of each channel; with adaptive routes, one for each router.
  struct Queue {
    LaneId first = none;
    LaneId last = none;
    bool stirred = false;
  };

  // routers.cpp
  void buffer_flit(const Due& flit);
  void receive_flit(const Due& flit);
  void take_credit(LaneId id);
  void start_packet(Lane& lane, PacketId packet) const;
  void route_if_gathered(LaneId id, Cycle from);
  void start_moving(LaneId id);
  void make_ready(LaneId id);
  void pause_for_slow_links();
  void allocate_switches();
  bool move_flit(const Request& request);
  void finish_packet(LaneId id);
  void stir(std::uint32_t queue);

  // lane_allocation.cpp
  void allocate_lanes();
  void ask_for_lane(LaneId id);
  void serve(std::uint32_t number);
  void list_choices(LaneId id);
  LaneId free_lane(const Choice& choice, LaneId asking) const;
  std::uint64_t free_room(ChannelId channel) const;
  bool take_lane(LaneId id);

  const Fabric& fabric_;
  std::unique_ptr<Routing> routing_;
  std::uint32_t width_;  // lanes of a channel
  LaneId first_inlet_;
  Cycle now_ = 0;

  std::vector<Lane> lanes_;
  std::vector<Arbiter> arbiters_;  // by channel, then by inlet
  std::vector<Queue> queues_;      // by their first lane, then by router
  std::vector<Flying> packets_;
  std::vector<PacketId> spare_packets_;

  std::deque<DelayLine> to_routers_;
  std::deque<DelayLine> to_nodes_;
  std::deque<DelayLine> credit_lines_;
  DelayLine routed_;
  DelayLine allocated_;
  std::vector<LaneId> sent_;
  std::vector<std::uint32_t> stirred_;
  std::vector<Choice> choices_;
  std::vector<Request> ready_;

  // Only where some links are slower than others.
  std::vector<double> busy_until_;  // by channel
  std::priority_queue<Due, std::vector<Due>, std::greater<>> paused_;

  std::vector<PortId> freed_;
  std::vector<Delivery> delivered_;
  std::uint64_t flits_received_ = 0;
};

}  // namespace foresim::flit
