// LogGP: an adapter sends one transfer after another, each at the speed of its route's slowest link, and
// nothing else is shared.
#include <algorithm>

#include "sim/hardware/fabric/fluid_fabric.hpp"
#include "sim/hardware/fabric/models.hpp"

namespace foresim::sim {
namespace {

class LatencyFabric final : public FluidFabric<LatencyFabric> {
 public:
  explicit LatencyFabric(const Surroundings& around)
      : FluidFabric(around),
        port_time_(message_time_ / network_.rails * ports_a_node_),
        sending_until_(std::size_t{topology_.node_count()} * ports_a_node_) {}

  void prefetch_links_of(platform::NodeId node) const override {
    Fabric::prefetch_links_of(node);
    prefetch(sending_until_.find(std::size_t{node} * ports_a_node_));
  }

  platform::Link choose_route(const Transfer& transfer) { return take_own_route(transfer); }

  // Nothing later can delay it, so both its times are known now.
  void pass(const Crossing& crossing) {
    const Bandwidth rate = ports_a_node_ > 1 ? std::min(crossing.slowest, port_bandwidth_) : crossing.slowest;
    const Duration length = std::max(from_seconds(crossing.bytes / rate.bytes_per_second()),
                                     crossing.holds_adapters ? port_time_ : Duration{});
    Duration end = engine_.now();
    if (const Port sender = crossing.from; sender.node == Crossing::on_the_way.node) {
      end = Engine::later(end, length);
    } else {
      Duration& until = sending_until_[std::size_t{sender.node} * ports_a_node_ + sender.adapter];
      end = until = Engine::later(std::max(until, end), length);
    }
    engine_.at(end, crossing.left);
    engine_.at(Engine::later(end, crossing.latency), crossing.arrived);
  }

 private:
  Duration port_time_;
  PagedTable<Duration> sending_until_;
};

}  // namespace

std::unique_ptr<Fabric> make_latency_fabric(const Fabric::Surroundings& around) {
  return std::make_unique<LatencyFabric>(around);
}

}  // namespace foresim::sim
