// LogGP: a node sends one transfer after another, each at the speed of its route's slowest link, and
// nothing else is shared.
#include <algorithm>

#include "sim/network/model.hpp"

namespace foresim::sim {
namespace {

class LatencyModel final : public NetworkModel {
 public:
  LatencyModel(Engine& engine, const platform::Platform& platform, const platform::Cluster& cluster)
      : engine_(engine),
        topology_(*cluster.topology),
        memory_(platform.intranode.bandwidth),
        sending_until_(topology_.node_count()) {}

  void carry(std::span<const platform::LinkId> route, platform::NodeId sender, double bytes,
             Signal done) override {
    Bandwidth slowest;
    for (const platform::LinkId link : route) slowest = std::min(slowest, topology_.link(link).bandwidth);
    engine_.at(end_of(slowest, sender, bytes), done);
  }

  bool books() const override { return true; }

  Duration book(Bandwidth slowest, platform::NodeId sender, double bytes) override {
    return end_of(slowest, sender, bytes);
  }

  void copy_within(platform::NodeId /*node*/, double bytes, Signal done) override {
    engine_.after(from_seconds(bytes / memory_.bytes_per_second()), done);
  }

 private:
  Duration end_of(Bandwidth slowest, platform::NodeId sender, double bytes) {
    const Duration length = from_seconds(bytes / slowest.bytes_per_second());
    if (sender == forwarded) return Engine::later(engine_.now(), length);
    Duration& until = sending_until_[sender];
    return until = Engine::later(std::max(until, engine_.now()), length);
  }

  Engine& engine_;
  const platform::Topology& topology_;
  Bandwidth memory_;
  std::vector<Duration> sending_until_;
};

}  // namespace

std::unique_ptr<NetworkModel> make_latency_model(Engine& engine, const platform::Platform& platform,
                                                 const platform::Cluster& cluster) {
  return std::make_unique<LatencyModel>(engine, platform, cluster);
}

}  // namespace foresim::sim
