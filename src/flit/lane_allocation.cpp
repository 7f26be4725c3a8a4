// How Routers gives packets the lanes to go on by: first come, first served.
#include <algorithm>

#include "flit/routers.hpp"

namespace foresim::flit {

void Routers::allocate_lanes() {
  for (const std::uint32_t queue : stirred_) serve(queue);
  stirred_.clear();
  routed_.take_due(now_, [this](const Due& due) { ask_for_lane(due.lane); });
  for (const LaneId inlet : sent_) ask_for_lane(inlet);
  sent_.clear();
}

void Routers::ask_for_lane(LaneId id) {
  list_choices(id);
  const Choice& last = choices_.back();
  const bool by_router = fabric_.keys.adaptive && id < first_inlet_;
  const std::uint32_t number =
      by_router ? first_inlet_ + fabric_.channels[last.channel].from : last.channel * width_ + last.first;
  Queue& queue = queues_[number];
  if ((by_router || queue.first == none) && take_lane(id)) return;
  for (const Choice& choice : choices_) {
    for (std::uint32_t index = choice.first; index < choice.end; ++index)
      lanes_[choice.channel * width_ + index].queue = number;
  }
  lanes_[id].waiting_behind = none;
  (queue.first == none ? queue.first : lanes_[queue.last].waiting_behind) = id;
  queue.last = id;
}

void Routers::serve(std::uint32_t number) {
  Queue& queue = queues_[number];
  queue.stirred = false;
  const bool by_router = number >= first_inlet_;
  for (LaneId* place = &queue.first; *place != none;) {
    const LaneId id = *place;
    list_choices(id);
    if (take_lane(id)) {
      *place = lanes_[id].waiting_behind;
    } else if (by_router) {
      queue.last = id;
      place = &lanes_[id].waiting_behind;
    } else {
      return;  // all the rest want the same
    }
  }
}

void Routers::list_choices(LaneId id) {
  choices_.clear();
  if (id >= first_inlet_) {
    choices_.push_back({fabric_.injections[id - first_inlet_], 0, width_});
    return;
  }
  const Packet& packet = packets_[lanes_[id].front].packet;
  routing_->choose(packet.source, packet.target, lanes_[id].channel, choices_);
}

// The next in turn of those that nobody holds and that have the room that the switching needs.
Routers::LaneId Routers::free_lane(const Choice& choice, LaneId asking) const {
  const std::uint32_t flits = lanes_[asking].remaining;
  // A node can wait for a lane that has room without holding up anyone.
  std::uint32_t room = asking >= first_inlet_ ? 1 : 0;
  if (fabric_.switching != Switching::wormhole || choice.kind == Choice::Kind::escapable)
    room = std::min(flits, fabric_.buffer_flits);
  std::uint32_t index = arbiters_[choice.channel].free_lane_turn;
  for (std::uint32_t tried = choice.first; tried < choice.end; ++tried, ++index) {
    if (index < choice.first || index >= choice.end) index = choice.first;
    const LaneId id = choice.channel * width_ + index;
    if (lanes_[id].holder == none && lanes_[id].credits >= room) return id;
  }
  return none;
}

std::uint64_t Routers::free_room(ChannelId channel) const {
  std::uint64_t room = 0;
  for (const Lane& lane : std::span(lanes_).subspan(std::size_t{channel} * width_, width_))
    room += lane.holder == none ? lane.credits : 0;
  return room;
}

// From `choices_`. Returns whether there was one.
bool Routers::take_lane(LaneId id) {
  LaneId taken = none;
  for (const Choice& choice : choices_) {
    if (choice.kind == Choice::Kind::fixed && taken != none) break;
    const LaneId found = free_lane(choice, id);
    if (found != none && (taken == none || free_room(choice.channel) > free_room(lanes_[taken].channel)))
      taken = found;
  }
  if (taken == none) return false;
  Lane& lane = lanes_[id];
  Lane& next = lanes_[taken];
  next.holder = id;
  lane.next = taken;
  lane.next_channel = next.channel;
  arbiters_[next.channel].free_lane_turn = next.index + 1U;
  arbiters_[next.channel].flits_routed += lane.remaining;
  if (id >= first_inlet_) {
    start_moving(id);
  } else {
    allocated_.add(now_, id);
  }
  return true;
}

}  // namespace foresim::flit
