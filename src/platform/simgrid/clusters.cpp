#include "platform/simgrid/clusters.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "platform/simgrid/routings.hpp"
#include "units/typed_text.hpp"

namespace foresim::platform::simgrid {
namespace {

using Numbers = std::vector<std::uint32_t>;

// Stays past every limit once it is.
std::uint64_t times(std::uint64_t a, std::uint64_t b) {
  return std::min(a, Zones::max_cables + 1) * std::min(b, Zones::max_cables + 1);
}

class Wiring {
 public:
  Wiring(const Element& cluster, Numbers& hosts, Zones& zones)
      : cluster_(cluster), hosts_(hosts), zones_(zones) {}

  // Of topo_parameters, which has as many groups as `form`.
  std::vector<Numbers> parameters(std::string_view form) const {
    const std::string text = cluster_.text("topo_parameters");
    std::vector<Numbers> groups;
    for (const std::string_view group : parts_of(text, ';')) {
      groups.emplace_back();
      for (const std::string_view number : parts_of(group, ','))
        groups.back().push_back(cluster_.count(number, "topo_parameters", 1));
    }
    expect(groups.size() == parts_of(form, ';').size(), form);
    return groups;
  }

  void expect(bool holds, std::string_view form) const {
    if (!holds) cluster_.refuse(fmt::format(R"(topo_parameters must read "{}")", form));
  }

  std::uint32_t keep_hosts(const Numbers& sides) {
    std::uint64_t count = 1;
    for (const std::uint32_t side : sides) count = times(count, side);
    if (count > hosts_.size())
      cluster_.refuse(fmt::format("topo_parameters needs more than the radical's {} hosts", hosts_.size()));
    hosts_.resize(count);
    return count;
  }

  Cables cables(const std::string& what, std::uint64_t count, std::uint32_t bundled = 1) {
    const bool split = cluster_.choice("sharing_policy", {"SPLITDUPLEX", "FULLDUPLEX", "SHARED", "FATPIPE"})
                           .ends_with("DUPLEX");
    return zones_.add_cables(count, {cluster_.bandwidth("bw") * bundled, cluster_.latency("lat")}, split,
                             namer(what));
  }

  // What enters and leaves a host or a switch shares its limiter.
  std::optional<Cables> limiters(const std::string& what, std::uint64_t count) {
    if (!cluster_.has("limiter_link")) return std::nullopt;
    return zones_.add_cables(count, {cluster_.bandwidth("limiter_link")}, false, namer(what + "_limiter"));
  }

  std::optional<LinkId> backbone() {
    if (!cluster_.has("bb_bw") && cluster_.latency("bb_lat") == Duration::zero()) return std::nullopt;
    const Link link{cluster_.has("bb_bw") ? cluster_.bandwidth("bb_bw") : Bandwidth{},
                    cluster_.latency("bb_lat")};
    return zones_.add_link(cluster_.text("id") + "_backbone", link,
                           cluster_.choice("bb_sharing_policy", {"SHARED", "FATPIPE"}) == "FATPIPE");
  }

 private:
  std::function<std::string(std::uint32_t)> namer(const std::string& what) const {
    return [stem = cluster_.text("id") + "_" + what + "_",
            radical = what.starts_with("link") ? hosts_ : Numbers{}](std::uint32_t number) {
      return stem + std::to_string(radical.empty() ? number : radical[number]);
    };
  }

  const Element& cluster_;
  Numbers& hosts_;
  Zones& zones_;
};

void pass(const std::optional<Cables>& limiters, std::uint64_t number, Walk& walk) {
  if (limiters) walk.cross(limiters->at(number));
}

std::unique_ptr<Routing> wire_flat(Wiring& wiring, std::size_t hosts) {
  auto star = std::make_unique<StarRoutes>();
  const Cables own = wiring.cables("link", hosts);
  const std::optional<Cables> limiters = wiring.limiters("link", hosts);
  for (std::size_t host = 0; host < hosts; ++host)
    star->attachments.push_back(
        {own.at(host), own.at(host, true), limiters ? std::optional(limiters->at(host)) : std::nullopt});
  star->backbone = wiring.backbone();
  return star;
}

// A dimension at a time, the shorter way round. Each host has the cable to its next neighbour in each.
class TorusRoutes final : public Routing {
 public:
  explicit TorusRoutes(Wiring& wiring)
      : sides_(wiring.parameters("SIDE,SIDE,...").front()), hosts_(wiring.keep_hosts(sides_)) {
    for (std::size_t dimension = 0; dimension < sides_.size(); ++dimension)
      cables_.push_back(wiring.cables(fmt::format("link_{}", dimension), hosts_));
    limiters_ = wiring.limiters("link", hosts_);
  }

  bool route(std::uint32_t from, std::uint32_t to, Walk& walk) const override {
    if (std::max(from, to) >= hosts_) return true;
    std::uint32_t stride = 1;
    for (std::size_t dimension = 0; dimension < sides_.size(); stride *= sides_[dimension++]) {
      const std::uint32_t side = sides_[dimension];
      const std::uint32_t goal = to / stride % side;
      std::uint32_t at = from / stride % side;
      const std::uint32_t ahead = (goal + side - at) % side;
      const bool forward = 2 * ahead < side || (2 * ahead == side && goal != 0);
      while (at != goal) {
        const std::uint32_t step = (at + (forward ? 1 : side - 1)) % side;
        const std::uint32_t next = from - at * stride + step * stride;
        pass(limiters_, from, walk);
        walk.cross(cables_[dimension].at(forward ? from : next, !forward));
        from = next;
        at = step;
      }
    }
    pass(limiters_, to, walk);
    return true;
  }

 private:
  Numbers sides_;
  std::uint32_t hosts_;
  std::vector<Cables> cables_;
  std::optional<Cables> limiters_;
};

// The target chooses the way up (d-mod-k), and the source which of several parallel cables leads down.
class FatTreeRoutes final : public Routing {
 public:
  explicit FatTreeRoutes(Wiring& wiring) {
    constexpr std::string_view form = "LEVELS;CHILDREN,...;PARENTS,...;CABLES,...";
    const std::vector<Numbers> given = wiring.parameters(form);
    const std::size_t height = given[0].front();
    wiring.expect(given[1].size() == height && given[2].size() == height && given[3].size() == height, form);
    hosts_ = wiring.keep_hosts(given[1]);
    Level level;
    for (std::size_t index = 0; index <= height; ++index) {
      const std::uint64_t count = times(level.peers, hosts_ / level.hosts_below);
      level.limiters = wiring.limiters(index == 0 ? "link" : fmt::format("level{}", index), count);
      if (index == height) break;
      level.parents = given[2][index];
      level.parallel = given[3][index];
      level.up = wiring.cables(fmt::format("level{}_uplink", index),
                               times(count, times(level.parents, level.parallel)));
      levels_.push_back(level);
      level.peers *= level.parents;
      level.hosts_below *= given[1][index];
    }
    levels_.push_back(level);
  }

  bool route(std::uint32_t from, std::uint32_t to, Walk& walk) const override {
    if (std::max(from, to) >= hosts_) return true;
    std::uint64_t peer = 0;  // which of the switches above the same hosts
    auto level = levels_.begin();
    for (; from / level->hosts_below != to / level->hosts_below; ++level) {
      const std::uint64_t port = to / level->peers % level->ports();
      pass(level->limiters, level->position(peer, from), walk);
      walk.cross(level->up.at(level->position(peer, from) * level->ports() + port));
      peer += level->peers * (port % level->parents);
    }
    while (level != levels_.begin()) {
      pass(level->limiters, level->position(peer, to), walk);
      --level;
      const std::uint64_t port = peer / level->peers + from % level->parallel * level->parents;
      peer %= level->peers;
      walk.cross(level->up.at(level->position(peer, to) * level->ports() + port, true));
    }
    pass(level->limiters, to, walk);
    return true;
  }

 private:
  struct Level {
    std::uint64_t peers = 1;  // switches above the same hosts
    std::uint64_t hosts_below = 1;
    std::uint64_t parents = 1;
    std::uint64_t parallel = 1;
    Cables up;
    std::optional<Cables> limiters;

    std::uint64_t ports() const { return parents * parallel; }
    std::uint64_t position(std::uint64_t peer, std::uint32_t host) const {
      return peer + peers * (host / hosts_below);
    }
  };

  std::uint32_t hosts_ = 0;
  std::vector<Level> levels_;  // the hosts first
};

// Green cables join a chassis' routers, black ones the like routers of a group's chassis, and a blue one two
// groups, from the router whose number is the other group's. Parallel cables act as one.
class DragonflyRoutes final : public Routing {
 public:
  explicit DragonflyRoutes(Wiring& wiring) {
    constexpr std::string_view form = "GROUPS,CABLES;CHASSIS,CABLES;ROUTERS,CABLES;HOSTS";
    const std::vector<Numbers> given = wiring.parameters(form);
    wiring.expect(
        given[0].size() == 2 && given[1].size() == 2 && given[2].size() == 2 && given[3].size() == 1, form);
    const std::uint64_t groups = given[0][0];
    chassis_ = given[1][0];
    routers_ = given[2][0];
    hosts_each_ = given[3][0];
    hosts_ = wiring.keep_hosts({given[0][0], given[1][0], given[2][0], given[3][0]});
    local_ = wiring.cables("link", hosts_);
    green_ = wiring.cables("green", groups * chassis_ * pairs(routers_), given[2][1]);
    black_ = wiring.cables("black", groups * routers_ * pairs(chassis_), given[1][1]);
    blue_ = wiring.cables("blue", pairs(groups), given[0][1]);
    host_limiters_ = wiring.limiters("link", hosts_);
    router_limiters_ = wiring.limiters("router", hosts_ / hosts_each_);
  }

  bool route(std::uint32_t from, std::uint32_t to, Walk& walk) const override {
    if (std::max(from, to) >= hosts_) return true;
    const std::uint64_t in_group = chassis_ * routers_;
    std::uint64_t router = from / hosts_each_;
    const std::uint64_t home = router / in_group;
    const std::uint64_t away = to / hosts_each_ / in_group;
    pass(host_limiters_, from, walk);
    walk.cross(local_.at(from));
    if (home != away) {
      cross_group(router, home * in_group + away % in_group, walk);
      walk.cross(between(blue_, 0, home, away));
      router = away * in_group + home % in_group;
    }
    cross_group(router, to / hosts_each_, walk);
    walk.cross(local_.at(to, true));
    pass(host_limiters_, to, walk);
    return true;
  }

 private:
  static std::uint64_t pairs(std::uint64_t count) { return count * (count - 1) / 2; }

  static LinkId between(Cables cables, std::uint64_t first, std::uint64_t from, std::uint64_t to) {
    return cables.at(first + pairs(std::max(from, to)) + std::min(from, to), from > to);
  }

  void cross_group(std::uint64_t router, std::uint64_t goal, Walk& walk) const {
    pass(router_limiters_, router, walk);
    if (router % routers_ != goal % routers_) {
      walk.cross(between(green_, router / routers_ * pairs(routers_), router % routers_, goal % routers_));
      router = router - router % routers_ + goal % routers_;
      pass(router_limiters_, router, walk);
    }
    if (router == goal) return;
    const std::uint64_t column = router / routers_ / chassis_ * routers_ + router % routers_;
    walk.cross(
        between(black_, column * pairs(chassis_), router / routers_ % chassis_, goal / routers_ % chassis_));
    pass(router_limiters_, goal, walk);
  }

  std::uint64_t chassis_ = 1, routers_ = 1, hosts_each_ = 1, hosts_ = 1;
  Cables local_, green_, black_, blue_;
  std::optional<Cables> host_limiters_, router_limiters_;
};

}  // namespace

std::unique_ptr<Routing> wire_cluster(const Element& cluster, std::vector<std::uint32_t>& hosts,
                                      Zones& zones) {
  Wiring wiring(cluster, hosts, zones);
  const std::string_view topology = cluster.choice("topology", {"FLAT", "TORUS", "FAT_TREE", "DRAGONFLY"});
  if (topology == "TORUS") return std::make_unique<TorusRoutes>(wiring);
  if (topology == "FAT_TREE") return std::make_unique<FatTreeRoutes>(wiring);
  if (topology == "DRAGONFLY") return std::make_unique<DragonflyRoutes>(wiring);
  return wire_flat(wiring, hosts.size());
}

}  // namespace foresim::platform::simgrid
