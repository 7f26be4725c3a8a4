// Nodes whose cores one process shares only with the kernel's work on messages. The rates are the max-min
// ones that Sharing would give, but the tasks are of only three sorts, and those of one sort all have the
// same rate. So each sort has a clock of how much work each of its tasks has had, and a change costs the same
// however many tasks there are.
#pragma once

#include <absl/container/inlined_vector.h>

#include <array>
#include <vector>

#include "sim/kernel/engine.hpp"

namespace foresim::sim {

class LoneProcesses {
 public:
  enum class Sort : std::uint8_t { sending, receiving, process };

  explicit LoneProcesses(Engine& engine)
      : engine_(engine),
        on_alarm_(engine.handler<&LoneProcesses::ring, &LoneProcesses::fetch>(this, nodes_)) {}
  LoneProcesses(const LoneProcesses&) = delete;
  LoneProcesses& operator=(const LoneProcesses&) = delete;

  // Returns the node's number here. The kernel takes at most `kernel_share` of a core each way.
  std::uint32_t add(std::uint32_t node_cores, std::uint32_t process_cores, double kernel_share);

  // A task that would take so many seconds at a rate of 1. `done` is never raised from inside the call.
  void start(std::uint32_t node, Sort sort, double seconds, Signal done);

 private:
  struct Task {
    double end;  // on its sort's clock
    Signal done;
  };

  struct Tasks {
    absl::InlinedVector<Task, 1> heap;
    double clock = 0;  // at the node's `since`
    double rate = 0;
    Duration due{};  // when the first ends
  };

  struct alignas(64) Node {
    std::array<Tasks, 3> sorts;
    Duration since{};
    Duration alarm = Duration::max();
    double kernel_share = 1;
    float cores = 1;
    float process_cores = 1;
    std::uint32_t busy = 0;  // the sorts that have tasks, as bits
  };

  void catch_up(Node& node) const;
  void share(std::uint32_t number);
  void ring(std::uint32_t number);
  void fetch(std::uint32_t number) const;

  Engine& engine_;
  std::vector<Node> nodes_;
  std::vector<Signal> ended_;
  Handler on_alarm_;
};

}  // namespace foresim::sim
