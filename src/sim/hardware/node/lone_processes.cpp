#include "sim/hardware/node/lone_processes.hpp"

#include <algorithm>
#include <bit>

namespace foresim::sim {
namespace {

constexpr auto ends_later = [](const auto& a, const auto& b) { return a.end > b.end; };

template <typename Visit>
void for_each_bit(std::uint32_t bits, Visit visit) {
  for (; bits != 0; bits &= bits - 1) visit(static_cast<std::size_t>(std::countr_zero(bits)));
}

}  // namespace

std::uint32_t LoneProcesses::add(std::uint32_t node_cores, std::uint32_t process_cores, double kernel_share) {
  Node& node = nodes_.emplace_back();
  node.kernel_share = kernel_share;
  node.cores = static_cast<float>(node_cores);
  node.process_cores = static_cast<float>(process_cores);
  return static_cast<std::uint32_t>(nodes_.size() - 1);
}

void LoneProcesses::start(std::uint32_t node, Sort sort, double seconds, Signal done) {
  if (seconds <= 0) return engine_.soon(done);
  Node& state = nodes_[node];
  catch_up(state);
  Tasks& tasks = state.sorts[static_cast<std::size_t>(sort)];
  if (tasks.heap.empty()) tasks.clock = 0;
  tasks.heap.emplace_back() = {tasks.clock + seconds, done};
  if (tasks.heap.size() > 1) std::ranges::push_heap(tasks.heap, ends_later);
  state.busy |= 1U << static_cast<unsigned>(sort);
  share(node);
}

void LoneProcesses::catch_up(Node& node) const {
  const double passed = to_seconds(engine_.now() - std::exchange(node.since, engine_.now()));
  for_each_bit(node.busy,
               [&](std::size_t sort) { node.sorts[sort].clock += node.sorts[sort].rate * passed; });
}

// All rates rise together. A sort stops at its own limit, and the rest when the cores are full.
void LoneProcesses::share(std::uint32_t number) {
  Node& node = nodes_[number];
  std::array<double, 3> weights{};
  double wanted = 0;
  for_each_bit(node.busy, [&](std::size_t sort) {
    const auto count = static_cast<double>(node.sorts[sort].heap.size());
    const bool is_process = sort == static_cast<std::size_t>(Sort::process);
    node.sorts[sort].rate = (is_process ? 1 : node.kernel_share) / count;
    weights[sort] = is_process ? count * node.process_cores : count;
    wanted += is_process ? node.process_cores : node.kernel_share;
  });
  double spare = node.cores;
  for (std::uint32_t rising = wanted > spare ? node.busy : 0; rising != 0;) {
    double weight = 0;
    for_each_bit(rising, [&](std::size_t sort) { weight += weights[sort]; });
    const double level = spare / weight;
    const std::uint32_t before = rising;
    for_each_bit(before, [&](std::size_t sort) {
      if (node.sorts[sort].rate > level) return;
      spare -= node.sorts[sort].rate * weights[sort];
      rising &= ~(1U << sort);
    });
    if (rising != before) continue;
    for_each_bit(std::exchange(rising, 0), [&](std::size_t sort) { node.sorts[sort].rate = level; });
  }

  Duration first = Duration::max();
  for_each_bit(node.busy, [&](std::size_t sort) {
    Tasks& tasks = node.sorts[sort];
    const double seconds = std::max(tasks.heap.front().end - tasks.clock, 0.0) / tasks.rate;
    // A task that looks endless at this rate may yet speed up.
    tasks.due = node.since + std::min(from_seconds(seconds), 2 * Engine::horizon);
    first = std::min(first, tasks.due);
  });
  if (first >= node.alarm) return;
  node.alarm = first;
  engine_.after(first - node.since, on_alarm_(number));
}

void LoneProcesses::ring(std::uint32_t number) {
  constexpr double half_a_picosecond = 0.5e-12;
  Node& node = nodes_[number];
  if (engine_.now() != node.alarm) return engine_.dismiss_event();  // an earlier alarm took its place
  node.alarm = Duration::max();
  catch_up(node);
  for_each_bit(node.busy, [&](std::size_t sort) {
    Tasks& tasks = node.sorts[sort];
    if (tasks.due > node.since) return;
    const double last = tasks.heap.front().end + half_a_picosecond * tasks.rate;
    while (!tasks.heap.empty() && tasks.heap.front().end <= last) {
      ended_.push_back(tasks.heap.front().done);
      if (tasks.heap.size() > 1) std::ranges::pop_heap(tasks.heap, ends_later);
      tasks.heap.pop_back();
    }
    if (tasks.heap.empty()) node.busy &= ~(1U << sort);
  });
  if (node.busy != 0) share(number);
  for (const Signal done : ended_) engine_.raise(done);
  ended_.clear();
}

void LoneProcesses::fetch(std::uint32_t number) const {
  const Node& node = nodes_[number];
  for_each_bit(node.busy, [&](std::size_t sort) {
    if (node.sorts[sort].due == node.alarm) engine_.fetch(node.sorts[sort].heap.front().done);
  });
}

}  // namespace foresim::sim
