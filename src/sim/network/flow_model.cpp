// Every transfer is a flow, and flows share each link, and each node's memory, max-min fairly.
#include "sim/network/model.hpp"
#include "sim/sharing/shared_links.hpp"

namespace foresim::sim {
namespace {

class FlowModel final : public NetworkModel {
 public:
  FlowModel(Engine& engine, const platform::Platform& platform, const platform::Cluster& cluster)
      : links_(engine), memories_(engine), memory_(platform.intranode.bandwidth) {
    const platform::Topology& topology = *cluster.topology;
    links_.reserve(topology.link_count());
    for (platform::LinkId link = 0; link < topology.link_count(); ++link) {
      links_.add_link(topology.link(link).bandwidth.bytes_per_second());
    }
  }

  void carry(std::span<const platform::LinkId> route, platform::NodeId /*sender*/, double bytes,
             Signal done) override {
    links_.start(route, bytes, done);
  }

  void copy_within(platform::NodeId node, double bytes, Signal done) override {
    // Added as needed, since a million nodes with a rank each need none.
    for (; memory_count_ <= node; ++memory_count_) memories_.add_link(memory_.bytes_per_second());
    memories_.start({&node, 1}, bytes, done);
  }

 private:
  SharedLinks links_;
  SharedLinks memories_;
  Bandwidth memory_;
  platform::NodeId memory_count_ = 0;
};

}  // namespace

std::unique_ptr<NetworkModel> make_flow_model(Engine& engine, const platform::Platform& platform,
                                              const platform::Cluster& cluster) {
  return std::make_unique<FlowModel>(engine, platform, cluster);
}

}  // namespace foresim::sim
