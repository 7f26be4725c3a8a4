// The network of a simulated run as a graph, with what each link carried.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "units/quantities.hpp"

namespace foresim::trace {

// A link each way between two vertices. A bus is one cable from node 0 to itself.
struct CableLoad {
  std::uint32_t first = 0;
  std::uint32_t second = 0;
  Bytes forth;
  Bytes back;
  double bytes_per_second = 0;  // of each link; infinite if unlimited

  bool operator==(const CableLoad&) const = default;
};

// The way that some transfers took. Cable c has the links 2c, forth, and 2c + 1.
struct UsedRoute {
  std::uint32_t from = 0;  // nodes
  std::uint32_t to = 0;
  std::vector<std::uint32_t> links;

  bool operator==(const UsedRoute&) const = default;
};

// What set out on a route in the slice `first`, and arrived `length` slices later.
struct Burst {
  std::uint32_t route = 0;
  std::uint64_t first = 0;
  std::uint64_t length = 0;
  Bytes bytes;

  bool operator==(const Burst&) const = default;
};

// When the links carried their bytes, and for which nodes.
struct LinkHistory {
  Duration slice{};         // 0 if there is no history
  bool knows_nodes = true;  // otherwise the routes were too many, and each stands for one link
  std::vector<UsedRoute> routes;
  std::vector<Burst> bursts;

  bool operator==(const LinkHistory&) const = default;
};

// A larger network is stored with its description alone.
inline constexpr std::size_t max_mapped_cables = std::size_t{1} << 18U;

// Its vertices are the nodes and then the switches.
struct NetworkMap {
  std::string description;  // "torus 8x4"; empty when the trace has no map
  Duration period{};        // in which the links carried their bytes
  std::uint32_t nodes = 0;
  std::vector<std::string> switches;
  std::vector<CableLoad> cables;
  // The first release stored none of these.
  std::uint32_t compute_nodes = 0;  // the others are storage servers, or ports that are left over
  std::vector<std::uint32_t> node_of_rank;
  LinkHistory history;

  bool operator==(const NetworkMap&) const = default;
};

}  // namespace foresim::trace
