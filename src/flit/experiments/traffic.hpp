// Synthetic traffic: to whom each node sends.
#pragma once

#include <string>
#include <vector>

#include "flit/fabric.hpp"
#include "random/random.hpp"

namespace foresim::flit {

struct HotSpot {
  NodeId node = 0;
  double fraction = 0.1;
};

// Each packet goes to its source's partner with some chance, and otherwise to any node, the source included.
class Traffic {
 public:
  // Throws InputError for a name that no pattern has, and for a pattern that does not fit the network.
  Traffic(const std::string& pattern, const Fabric& fabric, HotSpot hot_spot = {});

  const std::string& name() const { return name_; }
  double partner_share() const { return partner_share_; }
  NodeId partner(NodeId source) const { return partners_[source]; }

  NodeId draw_target(NodeId source, Random& random) const {
    if (partner_share_ > 0 && random.uniform() < partner_share_) return partners_[source];
    return static_cast<NodeId>((random.next() >> 32U) * partners_.size() >> 32U);
  }

 private:
  std::string name_;
  double partner_share_ = 1;
  std::vector<NodeId> partners_;
};

}  // namespace foresim::flit
