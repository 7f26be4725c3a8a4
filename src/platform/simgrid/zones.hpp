// A network as SimGrid describes it: zones within zones, each with its own way to route between its members.
// A route between two zones names the gateways at its ends, from which routing goes on inside them.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "platform/shape.hpp"

namespace foresim::platform::simgrid {

using PointId = std::uint32_t;  // a host, a router or a zone; 0 is the whole platform

struct Leg {
  PointId entry = 0;
  PointId exit = 0;
  std::vector<LinkId> links;

  bool operator==(const Leg&) const = default;
};

// Numbered cables of one kind. A shared one carries both directions on one link.
struct Cables {
  CableId first = 0;
  bool split = false;

  LinkId at(std::uint64_t number, bool back = false) const {
    return static_cast<LinkId>(2 * (first + number)) + (split && back ? 1 : 0);
  }
};

class Walk;

class Routing {
 public:
  virtual ~Routing() = default;

  // Between two members, by their places in the zone. Returns false if there is no route.
  virtual bool route(std::uint32_t from, std::uint32_t to, Walk& walk) const = 0;
};

struct Zones {
  struct Point {
    std::string name;
    PointId zone = 0;
    std::uint32_t place = 0;  // among its zone's members
    std::uint32_t depth = 0;
    std::uint32_t members = 0;
    std::unique_ptr<Routing> routing;  // of a zone
  };

  struct CableKind {
    Cables cables;
    Link link;
    std::function<std::string(std::uint32_t)> name;  // by number
  };

  // A FATPIPE link gives each flow its whole bandwidth, so it is laid many times over. Routes give its number
  // with this bit.
  static constexpr LinkId fat_pipe_bit = 1U << 31U;
  static constexpr std::uint64_t max_cables = 1U << 25U;

  std::string origin;
  std::vector<Point> points;
  std::vector<PointId> hosts;  // by NodeId
  std::vector<CableKind> kinds;
  std::vector<std::uint32_t> kind_of_cable;
  std::vector<std::pair<std::string, Link>> fat_pipes;
  std::map<std::pair<PointId, PointId>, Leg> bypasses;
  bool lists_routes = false;  // which may cross a link twice
  Link reference;             // which network.bandwidth and network.latency stand for

  // Throws InputError past max_cables.
  Cables add_cables(std::uint64_t count, Link link, bool split,
                    std::function<std::string(std::uint32_t)> name);
  LinkId add_link(const std::string& name, Link link, bool is_fat_pipe);  // for both directions
  bool holds(PointId zone, PointId point) const;                          // or is it
};

class Walk {
 public:
  Walk(const Zones& zones, PointId start, std::vector<LinkId>& links)
      : zones_(zones), at_(start), links_(links) {}

  // Throws InputError if there is no route.
  void go_to(PointId target);
  void follow(const Leg& leg);
  void cross(LinkId link) { links_.push_back(link); }

 private:
  bool bypass(PointId target, std::uint32_t least_depth);

  const Zones& zones_;
  PointId at_;
  std::vector<LinkId>& links_;
};

// The kind of a network that has `zones`.
const ShapeKind& shape_kind();

}  // namespace foresim::platform::simgrid
