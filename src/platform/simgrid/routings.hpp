// The ways in which a zone that lists its members routes between them.
#pragma once

#include <mutex>
#include <optional>

#include "platform/simgrid/zones.hpp"

namespace foresim::platform::simgrid {

// "Full" takes the listed route. "Floyd" and "Dijkstra" chain listed routes to the path of the fewest links.
class ListedRoutes final : public Routing {
 public:
  explicit ListedRoutes(bool chained) : chained_(chained) {}

  // False if the two already have another.
  bool add(std::uint32_t from, std::uint32_t to, const Leg& leg) {
    return legs_.try_emplace({from, to}, leg).first->second == leg;
  }
  bool route(std::uint32_t from, std::uint32_t to, Walk& walk) const override;

 private:
  using Legs = std::map<std::pair<std::uint32_t, std::uint32_t>, Leg>;
  using Tree = std::vector<const Legs::value_type*>;  // by member, the last leg of its path

  const Tree& paths_from(std::uint32_t from) const;

  bool chained_;
  Legs legs_;
  mutable std::mutex lock_;  // simulations on several threads share a platform
  mutable std::map<std::uint32_t, Tree> trees_;
};

// "Cluster": each member has its own links, and all may share a backbone. A router has none of its own.
struct StarRoutes final : Routing {
  struct Attachment {
    std::optional<LinkId> up, down, limiter;
  };

  std::vector<Attachment> attachments;
  std::optional<LinkId> backbone;

  bool route(std::uint32_t from, std::uint32_t to, Walk& walk) const override;
};

}  // namespace foresim::platform::simgrid
