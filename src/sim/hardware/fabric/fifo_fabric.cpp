// Links that queue first in, first out, and drop nothing. Whatever is sent first leaves first, and a short
// message or an acknowledgement waits behind all that is ahead of it.
//
// A transfer here is a parcel of a few frames. A link's token bucket says when a parcel will have passed, so
// it costs one event a hop. A parcel's head goes on before its tail is in.
#include <absl/container/inlined_vector.h>

#include <algorithm>

#include "containers/slot_queue.hpp"
#include "sim/hardware/fabric/models.hpp"

namespace foresim::sim {
namespace {

class FifoFabric final : public Fabric {
 public:
  explicit FifoFabric(const Surroundings& around)
      : Fabric(around),
        exits_(link_count_),
        kernels_(2 * std::size_t{topology_.node_count()}),
        on_left_(engine_.handler<&FifoFabric::end_leaving>(this)),
        on_hop_(engine_.handler<&FifoFabric::cross, &FifoFabric::fetch_link>(this, parcels_)),
        on_arrived_(engine_.handler<&FifoFabric::arrive, &FifoFabric::fetch_receiver>(this, parcels_)),
        on_served_(engine_.handler<&FifoFabric::end_interrupt>(this)) {}

  bool queues_in_order() const override { return true; }

  void transfer(const Transfer& transfer) override {
    const Duration latency = take_own_route(transfer).latency;
    if (transfer.content == Transfer::Content::notice) return notify(transfer, latency);
    const Slot slot = parcels_.reuse();
    Parcel& parcel = parcels_[slot];
    parcel.bytes = transfer.bytes;
    parcel.paced_bytes = 0;
    parcel.tail_in = {};
    parcel.left = transfer.left;
    parcel.arrived = transfer.arrived;
    parcel.from = transfer.from.node;
    parcel.to = transfer.to.node;
    parcel.hop = 0;
    parcel.is_data = transfer.content == Transfer::Content::data;
    parcel.route.resize(route_.size());
    std::ranges::copy(route_, parcel.route.data());
    const platform::LinkId link = route_.front();
    Exit& exit = exits_[link];
    if (!exit.has_event && exit.free_at <= engine_.now()) return start_leaving(link, slot);
    exit.parcels.push(parcels_, slot);
    if (!std::exchange(exit.has_event, true)) engine_.at(exit.free_at, on_left_(link));
  }

 private:
  struct Parcel {
    double bytes = 0;
    double paced_bytes = 0;  // for the kernel at the far end
    Duration tail_in{};
    Signal left;
    Signal arrived;
    platform::NodeId from = 0;
    platform::NodeId to = 0;
    Slot next = no_slot;
    std::uint32_t hop : 31 = 0;
    bool is_data : 1 = false;
    absl::InlinedVector<platform::LinkId, 4> route;
  };

  // The queue of a link that leaves a node. A parcel's leaving is an event only if something waits for it.
  struct Exit {
    SlotQueue parcels;
    Signal left;  // of the parcel that is leaving
    Duration free_at{};
    bool has_event = false;
  };

  struct Kernel {
    bool busy = false;
    double waiting_bytes = 0;
  };

  struct Passing {
    Duration head_out;
    Duration tail_out;
    double paced_bytes;  // those that found no token
  };

  void start_leaving(platform::LinkId link, Slot slot) {
    Exit& exit = exits_[link];
    Parcel& parcel = parcels_[slot];
    const Passing passing = pass(parcel);
    exit.left = parcel.left;
    exit.free_at = passing.tail_out;
    exit.has_event = exit.left || !exit.parcels.empty();
    if (exit.has_event) engine_.at(exit.free_at, on_left_(link));
    if (parcel.is_data && passing.paced_bytes > 0 && takes_cpu()) {
      parcel.paced_bytes = passing.paced_bytes;
      interrupt(parcel.from, Cores::Direction::out, parcel.paced_bytes);
    }
    move_on(slot, passing);
  }

  void end_leaving(platform::LinkId link) {
    Exit& exit = exits_[link];
    const Signal left = std::exchange(exit.left, {});
    exit.has_event = false;
    if (!exit.parcels.empty()) start_leaving(link, exit.parcels.pop(parcels_));
    if (!exit.parcels.empty()) prefetch(&parcels_[exit.parcels.front()], sizeof(Parcel));
    engine_.raise(left);
  }

  void fetch_link(Slot slot) const {
    if (const Parcel& parcel = parcels_[slot]; parcel.hop < parcel.route.size())
      prefetch(links_.find(parcel.route[parcel.hop]));
  }
  void fetch_receiver(Slot slot) const { engine_.fetch(parcels_[slot].arrived); }

  Passing pass(const Parcel& parcel) {
    const platform::LinkId link = parcel.route[parcel.hop];
    const Bandwidth rate = figures_of(links_[link]).bandwidth;
    const Duration now = engine_.now();
    const Duration tail_in = std::max(parcel.tail_in, now);
    if (rate.unlimited()) return {now, tail_in, 0};
    const double bytes = parcel.bytes;
    const Duration credit =
        network_.burst == Bytes{} ? Duration{} : std::min(network_.burst / rate, Engine::horizon);
    const Duration start = take_tokens(link, rate, bytes) - credit;
    const Duration head_out = std::max(now, start);
    const Duration tail_out = std::max(tail_in, start + from_seconds(bytes / rate.bytes_per_second()));
    return {head_out, tail_out, std::min(bytes, to_seconds(tail_out - head_out) * rate.bytes_per_second())};
  }

  void move_on(Slot slot, const Passing& passing) {
    Parcel& parcel = parcels_[slot];
    const Duration latency = figures_of(links_[parcel.route[parcel.hop]]).latency;
    parcel.tail_in = Engine::later(passing.tail_out, latency);
    if (++parcel.hop == parcel.route.size()) {
      engine_.at(parcel.tail_in, on_arrived_(slot));
    } else {
      engine_.at(Engine::later(passing.head_out, latency), on_hop_(slot));
    }
  }

  void cross(Slot slot) { move_on(slot, pass(parcels_[slot])); }

  void arrive(Slot slot) {
    const Parcel& parcel = parcels_[slot];
    if (parcel.paced_bytes > 0) interrupt(parcel.to, Cores::Direction::in, parcel.paced_bytes);
    parcels_.release(slot);
    engine_.raise(parcel.arrived);
  }

  // A kernel that has fallen behind serves all that has gathered in one go, so its work never piles up.
  void interrupt(platform::NodeId node, Cores::Direction direction, double bytes) {
    const std::uint32_t place = 2 * node + static_cast<std::uint32_t>(direction);
    if (Kernel& kernel = kernels_[place]; std::exchange(kernel.busy, true)) {
      kernel.waiting_bytes = std::max(kernel.waiting_bytes, bytes);
    } else {
      cores_.handle_bytes(node, direction, bytes, on_served_(place));
    }
  }

  void end_interrupt(std::uint32_t place) {
    const double waiting = std::exchange(kernels_[place], {}).waiting_bytes;
    if (waiting > 0) interrupt(place / 2, static_cast<Cores::Direction>(place % 2), waiting);
  }

  Pool<Parcel> parcels_;
  PagedTable<Exit> exits_;      // by link
  PagedTable<Kernel> kernels_;  // by node and direction
  Handler on_left_;
  Handler on_hop_;
  Handler on_arrived_;
  Handler on_served_;
};

}  // namespace

std::unique_ptr<Fabric> make_fifo_fabric(const Fabric::Surroundings& around) {
  return std::make_unique<FifoFabric>(around);
}

}  // namespace foresim::sim
