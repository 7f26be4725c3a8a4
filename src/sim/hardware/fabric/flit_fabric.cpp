// Every transfer is cut into packets, which cross the routers of src/flit. A port sends a packet of each of
// its transfers in turn. Only cycles in which something happens are run.
#include <algorithm>
#include <cmath>

#include "containers/slot_queue.hpp"

#include "flit/routers.hpp"
#include "sim/hardware/fabric/models.hpp"

namespace foresim::sim {
namespace {

class FlitFabric final : public Fabric {
 public:
  explicit FlitFabric(const Surroundings& around)
      : Fabric(around),
        fabric_(around.platform, around.topology),
        routers_(fabric_),
        on_cycle_(engine_.handler<&FlitFabric::run_cycle>(this)),
        ports_(fabric_.injections.size()) {}

  // The routers choose each packet's way. The topology's own route stands for it in the bursts and the
  // latency after the kernels.
  void transfer(const Transfer& transfer) override {
    const Duration latency = take_own_route(transfer).latency;
    const double bytes = transfer.content == Transfer::Content::notice ? 0 : beyond_burst(transfer.bytes);
    if (transfer.content != Transfer::Content::data)
      return deliver(transfer.from.node, transfer.to.node, bytes, transfer.left, transfer.arrived);
    const Signal delivered = passages_.add(transfer.arrived, {}, {});
    passages_.expect_more(delivered, 1);  // the last flit, and the kernels
    const Signal passed =
        passages_.add(transfer.left, delivered, takes_cpu() ? latency + storing_time(bytes) : Duration{});
    deliver(transfer.from.node, transfer.to.node, bytes, passed, delivered);
    hold_for_kernels(transfer, bytes, passed);
  }

  Bytes carried(platform::LinkId link) const override {
    if (!routes_by_itself()) return Fabric::carried(link);
    return fabric_.keys.flit_size * routers_.flits_routed(link);
  }

 private:
  struct Message {
    platform::NodeId from;
    platform::NodeId to;
    std::uint64_t unsent;  // flits
    std::uint64_t undelivered;
    Signal left;
    Signal arrived;
    Slot next = no_slot;
  };

  struct Injection {
    Slot sending = no_slot;
    SlotQueue waiting;
  };

  bool routes_by_itself() const override {
    return fabric_.keys.adaptive || fabric_.keys.ties != platform::Ties::up;
  }

  void deliver(platform::NodeId from, platform::NodeId to, double bytes, Signal left, Signal arrived) {
    const double flits = flits_for(bytes);
    Engine::later(engine_.now(), scaled(fabric_.cycle, flits));  // refuses at once what could never end
    const auto count = static_cast<std::uint64_t>(flits);
    const flit::PortId port = routers_.port(from, to);
    ports_[port].waiting.push(transfers_, transfers_.add({from, to, count, count, left, arrived}));
    if (ports_[port].sending == no_slot) send_packet(port);
    const Duration rounded_up = engine_.now() + fabric_.cycle - Duration{1};
    wake_at(std::max<flit::Cycle>(rounded_up / fabric_.cycle, first_unrun_));
  }

  // What storing adds to a lone transfer's time after its first link.
  Duration storing_time(double bytes) const {
    if (fabric_.switching != flit::Switching::store_and_forward) return {};
    double periods = 0;
    for (const platform::LinkId link : std::span(route_).subspan(1)) periods += fabric_.channels[link].period;
    return scaled(fabric_.cycle, periods * std::min<double>(flits_for(bytes), fabric_.packet_flits));
  }

  double flits_for(double bytes) const {
    return std::max(std::ceil(bytes / static_cast<double>(fabric_.keys.flit_size.count())), 1.0);
  }

  void send_packet(flit::PortId id) {
    Injection& port = ports_[id];
    port.sending = port.waiting.empty() ? no_slot : port.waiting.pop(transfers_);
    if (port.sending == no_slot) return;
    Message& transfer = transfers_[port.sending];
    const auto flits =
        static_cast<std::uint32_t>(std::min<std::uint64_t>(transfer.unsent, fabric_.packet_flits));
    transfer.unsent -= flits;
    routers_.send(id, {transfer.from, transfer.to, flits, port.sending});
  }

  Duration start_of(flit::Cycle cycle) const { return fabric_.cycle * static_cast<std::int64_t>(cycle); }

  void wake_at(flit::Cycle cycle) {
    if (cycle >= alarm_) return;
    alarm_ = cycle;
    const auto last = static_cast<flit::Cycle>(Engine::horizon / fabric_.cycle);
    engine_.after(start_of(std::min(cycle, last + 1)) - engine_.now(), on_cycle_(0));
  }

  void run_cycle(std::uint32_t) {
    if (alarm_ == flit::never || engine_.now() != start_of(alarm_))
      return;  // an earlier alarm took its place
    first_unrun_ = alarm_ + 1;
    routers_.step(std::exchange(alarm_, flit::never));
    for (const flit::PortId port : routers_.freed()) {
      const Slot slot = ports_[port].sending;
      if (transfers_[slot].unsent > 0) {
        ports_[port].waiting.push(transfers_, slot);
      } else {
        const double period = fabric_.channels[fabric_.injections[port]].period;
        engine_.after(scaled(fabric_.cycle, std::floor(period)), transfers_[slot].left);
      }
      send_packet(port);
    }
    for (const flit::Delivery& delivery : routers_.delivered()) {
      const auto slot = static_cast<Slot>(delivery.packet.tag);
      transfers_[slot].undelivered -= delivery.packet.flits;
      if (transfers_[slot].undelivered > 0) continue;
      engine_.soon(transfers_[slot].arrived);
      transfers_.release(slot);
    }
    wake_at(routers_.next_busy());
  }

  flit::Fabric fabric_;
  flit::Routers routers_;

  Handler on_cycle_;
  Pool<Message> transfers_;
  std::vector<Injection> ports_;
  flit::Cycle first_unrun_ = 0;
  flit::Cycle alarm_ = flit::never;
};

}  // namespace

std::unique_ptr<Fabric> make_flit_fabric(const Fabric::Surroundings& around) {
  if (flit::limits_bandwidth(around.topology)) return std::make_unique<FlitFabric>(around);
  // A cycle takes no time, so nothing ever waits in a router. Settings that cannot work are still refused.
  const flit::Fabric checked(around.platform, around.topology);
  return make_flow_fabric(around);
}

}  // namespace foresim::sim
