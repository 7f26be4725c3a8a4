// The network between nodes. A model of it is a subclass that chooses each transfer's route and times its
// bytes. What all models have in common is here: the links' loads, their token buckets, and the kernels' work
// at the two ends.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <optional>
#include <span>
#include <vector>

#include "containers/paged_table.hpp"
#include "platform/platform.hpp"
#include "platform/shape.hpp"
#include "sim/hardware/fabric/link_log.hpp"
#include "sim/hardware/node/cores.hpp"
#include "sim/hardware/usage.hpp"
#include "sim/kernel/passages.hpp"
#include "sim/sharing/sharing.hpp"

namespace foresim::sim {

// A node's way into the network. It has one for each rail, or for each set of rails that a rank uses as one.
struct Port {
  platform::NodeId node = 0;
  std::uint32_t adapter = 0;
};

struct Transfer {
  enum class Content : std::uint8_t {
    data,
    acknowledgement,  // takes room on the links, but no time of the kernels
    notice            // has no bytes, and takes the route's latency
  };

  Port from;
  Port to;  // of another node
  Content content = Content::data;
  double bytes = 0;  // that take time, frames included
  Bytes counted;     // in the links' loads
  Signal left;       // raised when the last byte has left `from`
  Signal arrived;    // and when it has reached `to`
};

class Fabric {
 public:
  struct Surroundings {
    Engine& engine;
    Sharing& sharing;
    Cores& cores;
    const platform::Platform& platform;
    const platform::Shape& topology;
  };

  explicit Fabric(const Surroundings& around);
  Fabric(const Fabric&) = delete;
  Fabric& operator=(const Fabric&) = delete;
  virtual ~Fabric() = default;

  // Raises no signal from inside the call.
  virtual void transfer(const Transfer& transfer) = 0;
  // The same, and notes it in the log if one is kept.
  void log_and_transfer(const Transfer& wanted) {
    if (!log_ || !log_->is_kept() || wanted.counted == Bytes{}) return transfer(wanted);
    Transfer watched = wanted;
    watched.arrived = log_->watch(wanted.counted, wanted.arrived);
    transfer(watched);
    log_->set_route(watched.arrived, wanted.from.node, wanted.to.node, route_);
  }
  void keep_log() { log_.emplace(engine_); }
  LinkLog::Contents take_log() { return log_ ? log_->take() : LinkLog::Contents{}; }
  // Whether a link sends what it is given in order. Otherwise it shares itself among the transfers.
  virtual bool queues_in_order() const { return false; }
  virtual Bytes carried(platform::LinkId link) const {
    const LinkState* state = links_.find(link);
    return state == nullptr ? Bytes{} : state->carried;
  }

  // The least bandwidth and the whole latency from one node to another.
  platform::Link path(platform::NodeId from, platform::NodeId to);
  // A node's processes take its ports in turn.
  Port port_of(ProcessId process) const {
    return {cores_.node_of(process),
            ports_a_node_ == 1 ? 0 : cores_.location_of(process).order % ports_a_node_};
  }
  // Wherever there are switches, a node's own cable has its number.
  virtual void prefetch_links_of(platform::NodeId node) const {
    if (2 * std::size_t{node} < link_count_) prefetch(links_.find(2 * std::size_t{node}));
  }
  bool was_used() const { return used_; }
  std::vector<Usage> busiest_links(std::size_t count) const;

 protected:
  static constexpr ResourceId unused = Sharing::unlimited - 1;

  // Both directions of a cable share a cache line.
  struct LinkState {
    Bytes carried;
    Slot figures = no_slot;  // from when a route first takes it, since a shape has to work them out
    // For the flow model.
    ResourceId resource = unused;
    Duration booked_until{};
    Slot booking = no_slot;
    std::uint32_t bookings_to_skip = 0;
  };

  // Whether routes are chosen that take_route() is not told of.
  virtual bool routes_by_itself() const { return false; }
  LinkState& state_of(platform::LinkId id) {
    LinkState& link = links_[id];
    if (link.figures == no_slot) [[unlikely]]
      link.figures = find_figures(id);
    return link;
  }
  const platform::Link& figures_of(const LinkState& link) const { return figures_[link.figures]; }

  // Sets `route_` to the topology's own for the transfer.
  void find_route(const Transfer& transfer) {
    route_.clear();
    topology_.route(transfer.from.node, transfer.to.node, route_);
  }
  // Counts the transfer on `route_`, shows `visit` each link, and returns their least bandwidth and whole
  // latency.
  template <typename Visit>
  platform::Link take_route(const Transfer& transfer, Visit visit) {
    used_ = true;
    platform::Link whole;
    for (const platform::LinkId id : route_) {
      LinkState& link = state_of(id);
      link.carried += transfer.counted;
      extend(whole, figures_of(link));
      visit(link);
    }
    return whole;
  }
  platform::Link take_own_route(const Transfer& transfer) {
    find_route(transfer);
    return take_route(transfer, [](const LinkState&) {});
  }
  // Does all that a notice needs on that route.
  void notify(const Transfer& notice, Duration latency);

  // Each link is a token bucket. This takes a token for each byte, and returns when it had last rested.
  Duration take_tokens(platform::LinkId link, Bandwidth rate, double bytes);
  // Returns how many of the bytes have to wait for some bucket of `route_`.
  double beyond_burst(double bytes) { return network_.burst == Bytes{} ? bytes : spend_burst(bytes); }

  // Makes `passed`, which is from `passages_`, also wait for the two kernels to handle so many bytes.
  void hold_for_kernels(const Transfer& transfer, double bytes, Signal passed);
  bool takes_cpu() const { return network_.cpu_per_byte > Duration::zero(); }

  Engine& engine_;
  Cores& cores_;
  const platform::Network& network_;
  const platform::Shape& topology_;
  std::uint32_t ports_a_node_;
  Bandwidth port_bandwidth_;
  Passages passages_;
  std::size_t link_count_;
  PagedTable<LinkState> links_;
  std::vector<platform::LinkId> route_;

 private:
  static void extend(platform::Link& path, const platform::Link& link) {
    if (link.bandwidth.bytes_per_second() < path.bandwidth.bytes_per_second())
      path.bandwidth = link.bandwidth;
    path.latency = Engine::later(path.latency, link.latency);
  }
  Slot find_figures(platform::LinkId id);
  double spend_burst(double bytes);

  std::vector<platform::Link> figures_;  // each once
  absl::flat_hash_map<std::pair<double, Duration::rep>, Slot> places_of_figures_;
  PagedTable<Duration> rested_at_;  // by link: when it will allow a whole burst again
  std::optional<LinkLog> log_;
  bool used_ = false;
};

}  // namespace foresim::sim
