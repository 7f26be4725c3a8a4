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

// A larger network is stored with its description alone.
inline constexpr std::size_t max_mapped_cables = std::size_t{1} << 18U;

// Its vertices are the nodes and then the switches.
struct NetworkMap {
  std::string description;  // "torus 8x4"; empty when the trace has no map
  Duration period{};        // in which the links carried their bytes
  std::uint32_t nodes = 0;
  std::vector<std::string> switches;
  std::vector<CableLoad> cables;

  bool operator==(const NetworkMap&) const = default;
};

}  // namespace foresim::trace
