// A network model decides how long bytes take to pass through a route. Latency, framing and switching are
// the same for all models, and are Network's. To add one, write its maker and list it in model.cpp.
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>

#include "platform/cluster.hpp"
#include "sim/engine.hpp"

namespace foresim::sim {

class NetworkModel {
 public:
  // The sender of a hop that a switch, not a node, starts.
  static constexpr platform::NodeId forwarded = ~platform::NodeId{0};

  virtual ~NetworkModel() = default;

  // Both raise `done` when the last byte has passed, and never from inside the call.
  virtual void carry(std::span<const platform::LinkId> route, platform::NodeId sender, double bytes,
                     Signal done) = 0;
  virtual void copy_within(platform::NodeId node, double bytes, Signal done) = 0;

  // A model with routers has its own switching and latency, and is given whole transfers.
  virtual bool has_routers() const { return false; }
  virtual void deliver(platform::NodeId /*from*/, platform::NodeId /*to*/, double /*bytes*/, Signal /*left*/,
                       Signal /*arrived*/) {}
  // What storing adds to a lone transfer's time after its first link.
  virtual Duration storing_time(std::span<const platform::LinkId> /*route*/, double /*bytes*/) const {
    return {};
  }
  // What a link has carried, if the model does not keep to the topology's routes.
  virtual std::optional<Bytes> rerouted_load(platform::LinkId /*link*/) const { return std::nullopt; }

  // A model in which nothing later can delay a transfer takes it here instead, and returns when it will have
  // passed. `slowest` is the least bandwidth of its route.
  virtual bool books() const { return false; }
  virtual Duration book(Bandwidth /*slowest*/, platform::NodeId /*sender*/, double /*bytes*/) { return {}; }
};

using ModelMaker = std::unique_ptr<NetworkModel> (*)(Engine&, const platform::Platform&,
                                                     const platform::Cluster&);

std::unique_ptr<NetworkModel> make_flit_model(Engine&, const platform::Platform&, const platform::Cluster&);
std::unique_ptr<NetworkModel> make_flow_model(Engine&, const platform::Platform&, const platform::Cluster&);
std::unique_ptr<NetworkModel> make_latency_model(Engine&, const platform::Platform&,
                                                 const platform::Cluster&);

// Throws InputError for a name that no model has.
ModelMaker find_model(const std::string& name);

}  // namespace foresim::sim
