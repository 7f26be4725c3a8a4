// How poor a network a program can stand: the most latency, and the least bandwidth, that lengthen its run by
// less than 5%. Each is searched for by simulating, with the other as the platform has it.
#pragma once

#include "analysis/trial.hpp"

namespace foresim::analysis {

inline constexpr double tolerated_loss = 0.05;
// The searches go no further, and give nothing if these are still tolerated.
inline constexpr Duration most_latency_tried = std::chrono::seconds{1};
inline constexpr Bandwidth least_bandwidth_tried = Bandwidth::from_bytes_per_second(125);

// Of the nodes' links. The network's other links change in proportion.
platform::Platform with_latency(platform::Platform platform, Duration latency);
platform::Platform with_bandwidth(platform::Platform platform, Bandwidth bandwidth);

// The result is tolerated, and within 2% of one that is not. `baseline` is the runtime on `platform`.
std::optional<Duration> most_latency(const Trials& trials, trace::Source& source,
                                     const platform::Platform& platform, Duration baseline);
std::optional<Bandwidth> least_bandwidth(const Trials& trials, trace::Source& source,
                                         const platform::Platform& platform, Duration baseline);

}  // namespace foresim::analysis
