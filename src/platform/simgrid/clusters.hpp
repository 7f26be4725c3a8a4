// The links and routes of a <cluster>. Its members are its hosts in order, and then its router.
#pragma once

#include "platform/simgrid/element.hpp"
#include "platform/simgrid/zones.hpp"

namespace foresim::platform::simgrid {

// `hosts` are the numbers of its radical. Those that its topology has no room for are removed.
std::unique_ptr<Routing> wire_cluster(const Element& cluster, std::vector<std::uint32_t>& hosts,
                                      Zones& zones);

}  // namespace foresim::platform::simgrid
