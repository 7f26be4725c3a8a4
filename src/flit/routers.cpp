#include "flit/routers.hpp"

#include <algorithm>
#include <map>
#include <utility>

namespace foresim::flit {

Routers::Routers(const Fabric& fabric)
    : fabric_(fabric),
      routing_(make_routing(fabric, fabric.keys.adaptive)),
      width_(fabric.virtual_channels),
      first_inlet_(static_cast<LaneId>(fabric.channels.size() * width_)),
      queues_(first_inlet_ + fabric.nodes + fabric.shape.switch_count()),
      routed_{fabric.keys.route_cycles},
      allocated_{fabric.keys.allocate_cycles} {
  std::map<std::pair<const void*, Cycle>, DelayLine*> known;
  const auto line_of = [&](std::deque<DelayLine>& lines, Cycle cycles) {
    DelayLine*& line = known[{&lines, cycles}];
    if (line == nullptr) line = &lines.emplace_back(DelayLine{cycles});
    return line;
  };
  lanes_.reserve(first_inlet_ + fabric.injections.size());
  for (const Channel& channel : fabric.channels) {
    const auto id = static_cast<ChannelId>(arbiters_.size());
    for (std::uint32_t index = 0; index < width_; ++index)
      lanes_.push_back(
          {.credits = fabric.buffer_flits, .channel = id, .index = static_cast<std::uint8_t>(index)});
    arbiters_.push_back({.flits = line_of(channel.to_node ? to_nodes_ : to_routers_, channel.flit_cycles),
                         .credits = line_of(credit_lines_, channel.credit_cycles)});
    if (channel.period > 1) busy_until_.resize(fabric.channels.size());
  }
  for (PortId port = 0; port < fabric.injections.size(); ++port) {
    lanes_.push_back({.channel = static_cast<ChannelId>(arbiters_.size())});
    arbiters_.emplace_back();
  }
}

void Routers::send(PortId port, const Packet& packet) {
  if (spare_packets_.empty()) {
    spare_packets_.push_back(static_cast<PacketId>(packets_.size()));
    packets_.emplace_back();
  }
  const PacketId id = spare_packets_.back();
  spare_packets_.pop_back();
  packets_[id] = {packet};
  Lane& inlet = lanes_[first_inlet_ + port];
  start_packet(inlet, id);
  inlet.buffered = packet.flits;
  sent_.push_back(first_inlet_ + port);
}

Cycle Routers::next_busy() const {
  if (!ready_.empty() || !sent_.empty() || !stirred_.empty()) return now_ + 1;
  Cycle next = std::min({routed_.next(), allocated_.next(), paused_.empty() ? never : paused_.top().cycle});
  for (const auto* lines : {&to_routers_, &to_nodes_, &credit_lines_}) {
    for (const DelayLine& line : *lines) next = std::min(next, line.next());
  }
  return next;
}

void Routers::step(Cycle cycle) {
  now_ = cycle;
  freed_.clear();
  delivered_.clear();
  for (DelayLine& line : to_routers_) line.take_due(now_, [this](const Due& flit) { buffer_flit(flit); });
  for (DelayLine& line : to_nodes_) line.take_due(now_, [this](const Due& flit) { receive_flit(flit); });
  for (DelayLine& line : credit_lines_)
    line.take_due(now_, [this](const Due& due) { take_credit(due.lane); });
  if (!stirred_.empty() || !sent_.empty() || routed_.next() <= now_) allocate_lanes();
  allocated_.take_due(now_, [this](const Due& due) { start_moving(due.lane); });
  if (!busy_until_.empty()) pause_for_slow_links();
  allocate_switches();
}

void Routers::buffer_flit(const Due& flit) {
  Lane& lane = lanes_[flit.lane];
  ++lane.buffered;
  if (flit.head != none) {
    if (lane.front == none) {
      start_packet(lane, flit.head);
    } else {
      packets_[lane.back].behind = flit.head;
    }
    lane.back = flit.head;
  }
  if (lane.stage == Stage::moving) {
    if (lane.buffered == 1 && lanes_[lane.next].credits > 0) make_ready(flit.lane);
  } else if (lane.stage == Stage::gathering) {
    route_if_gathered(flit.lane, now_);
  }
}

// A node takes each flit as it comes.
void Routers::receive_flit(const Due& flit) {
  Lane& lane = lanes_[flit.lane];
  ++flits_received_;
  arbiters_[lane.channel].credits->add(now_, flit.lane);
  if (flit.head != none) start_packet(lane, flit.head);
  if (--lane.remaining > 0) return;
  delivered_.push_back({packets_[lane.front].packet, fabric_.channels[lane.channel].to});
  spare_packets_.push_back(lane.front);
}

void Routers::take_credit(LaneId id) {
  Lane& lane = lanes_[id];
  ++lane.credits;
  if (lane.holder == none) {
    if (lane.queue != none) stir(lane.queue);
  } else if (lane.credits == 1) {
    const Lane& holder = lanes_[lane.holder];
    if (holder.stage == Stage::moving && holder.buffered > 0) make_ready(lane.holder);
  }
}

void Routers::start_packet(Lane& lane, PacketId packet) const {
  lane.front = lane.head = packet;
  lane.remaining = packets_[packet].packet.flits;
}

void Routers::route_if_gathered(LaneId id, Cycle from) {
  Lane& lane = lanes_[id];
  if (fabric_.switching == Switching::store_and_forward && lane.buffered < lane.remaining) {
    // A node that is its own router, with a port on every link, does not store its own packets again.
    const Channel& channel = fabric_.channels[lane.channel];
    const bool own = channel.from_node || channel.to == packets_[lane.front].packet.target;
    if (!own || !fabric_.has_port_per_link()) return;
  }
  lane.stage = Stage::routing;
  routed_.add(from, id);
}

void Routers::start_moving(LaneId id) {
  lanes_[id].stage = Stage::moving;
  if (lanes_[lanes_[id].next].credits > 0) make_ready(id);
}

void Routers::make_ready(LaneId id) {
  const Lane& lane = lanes_[id];
  ready_.push_back({id, lane.channel, lane.next_channel, lane.index});
}

void Routers::pause_for_slow_links() {
  for (; !paused_.empty() && paused_.top().cycle <= now_; paused_.pop()) make_ready(paused_.top().lane);
  std::erase_if(ready_, [this](const Request& request) {
    const auto free_in = static_cast<Cycle>(busy_until_[request.output]);
    if (free_in > now_) paused_.push({free_in, request.lane});
    return free_in > now_;
  });
}

// Each output grants the input whose turn is nearest, and each input accepts the grant whose turn is nearest.
void Routers::allocate_switches() {
  for (const Request& request : ready_) {
    Arbiter& output = arbiters_[request.output];
    output.best_input = std::min(output.best_input, request.input - output.input_turn);
    arbiters_[request.input].best_output = none;
  }
  for (Request& request : ready_) {
    const Arbiter& output = arbiters_[request.output];
    Arbiter& input = arbiters_[request.input];
    const std::uint32_t rank =
        (request.output - input.output_turn) << 7U | ((request.index - input.lane_turn) & 127U);
    // The top bit is left clear, so no rank is `none`.
    request.rank = request.input - output.input_turn == output.best_input ? rank & (none >> 1U) : none;
    input.best_output = std::min(input.best_output, request.rank);
  }
  std::size_t kept = 0;
  for (const Request& request : ready_) {
    arbiters_[request.output].best_input = none;
    const bool accepted = request.rank != none && request.rank == arbiters_[request.input].best_output;
    const bool stays = !accepted || move_flit(request);
    ready_[kept] = request;
    kept += stays ? 1 : 0;
  }
  ready_.resize(kept);
}

// Returns whether the lane is ready to move another.
bool Routers::move_flit(const Request& request) {
  Arbiter& input = arbiters_[request.input];
  Arbiter& output = arbiters_[request.output];
  output.input_turn = request.input + 1;
  input.output_turn = request.output + 1;
  input.lane_turn = request.index + 1;
  if (!busy_until_.empty()) {
    double& until = busy_until_[request.output];
    until = std::max(until, static_cast<double>(now_)) + fabric_.channels[request.output].period;
  }
  Lane& lane = lanes_[request.lane];
  Lane& next = lanes_[lane.next];
  output.flits->add(now_, lane.next, std::exchange(lane.head, none));
  if (input.credits != nullptr) input.credits->add(now_, request.lane);
  --lane.buffered;
  --next.credits;
  if (--lane.remaining > 0) return std::min(lane.buffered, next.credits) > 0;
  finish_packet(request.lane);
  return false;
}

void Routers::finish_packet(LaneId id) {
  Lane& lane = lanes_[id];
  Lane& released = lanes_[lane.next];
  released.holder = none;
  if (released.queue != none) stir(released.queue);
  lane.stage = Stage::gathering;
  lane.front = std::exchange(packets_[lane.front].behind, none);
  if (id >= first_inlet_) {
    freed_.push_back(id - first_inlet_);
  } else if (lane.front != none) {
    start_packet(lane, lane.front);
    route_if_gathered(id, now_ + 1);
  }
}

void Routers::stir(std::uint32_t queue) {
  if (queues_[queue].first != none && !std::exchange(queues_[queue].stirred, true)) stirred_.push_back(queue);
}

}  // namespace foresim::flit
