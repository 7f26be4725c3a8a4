// When each route carried how many bytes, in bounded memory. Times are kept in slices, and transfers that
// share a route and both their slices are one entry. When the entries are too many, the slices double. When
// the routes are, each link stands for itself; when even those are, the log gives up.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <span>
#include <vector>

#include "containers/pool.hpp"
#include "platform/shape.hpp"
#include "sim/kernel/engine.hpp"

namespace foresim::sim {

class LinkLog {
 public:
  struct Route {
    platform::NodeId from = 0;
    platform::NodeId to = 0;
    std::vector<platform::LinkId> links;
  };

  struct Entry {
    std::uint32_t route = 0;
    std::int64_t first = 0;  // slices
    std::int64_t last = 0;
    Bytes bytes;
  };

  struct Contents {
    Duration slice{};  // 0 once it has given up
    bool knows_nodes = true;
    std::vector<Route> routes;
    std::vector<Entry> entries;
  };

  explicit LinkLog(Engine& engine) : engine_(engine), on_arrived_(engine.handler<&LinkLog::arrive>(this)) {}
  LinkLog(const LinkLog&) = delete;
  LinkLog& operator=(const LinkLog&) = delete;

  bool is_kept() const { return contents_.slice > Duration::zero(); }
  // Returns the signal to raise in place of `arrived`, once it has been given a route.
  Signal watch(Bytes bytes, Signal arrived);
  void set_route(Signal watched, platform::NodeId from, platform::NodeId to,
                 std::span<const platform::LinkId> links);
  Contents take();

 private:
  struct UnderWay {
    Duration start{};
    Bytes bytes;
    Signal arrived;
    Route route;
  };

  struct KnownRoute {
    std::uint32_t number = 0;
    std::uint32_t latest_entry = 0;  // a guess, since compacting moves them
  };

  void arrive(Slot slot);
  void add(const Route& route, Entry entry);
  void add(platform::NodeId from, platform::NodeId to, std::span<const platform::LinkId> links, Entry entry);
  void forget_nodes();
  void compact();

  Engine& engine_;
  Handler on_arrived_;
  Pool<UnderWay> under_way_;
  Contents contents_{.slice = std::chrono::nanoseconds{1}};
  absl::flat_hash_map<std::uint64_t, KnownRoute> known_;  // by a hash of their ends and links
};

}  // namespace foresim::sim
