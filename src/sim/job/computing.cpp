#include "sim/job/computing.hpp"

#include <algorithm>

#include "platform/typical.hpp"
#include "sim/job/core_speed.hpp"

namespace foresim::sim {
namespace {

double in_bytes(Bytes size) { return static_cast<double>(size.count()); }

// One machine's two measurements of a bandwidth differ only by what else it was doing at the time.
platform::NodeMemory memory_for(const platform::Nodes& nodes, const trace::Definitions& definitions) {
  platform::NodeMemory memory = nodes.memory;
  if (core_speed_for(nodes, definitions).source == CoreSpeed::Source::same_machine &&
      !definitions.memory_levels.empty())
    memory.l2.bandwidth = memory.l3.bandwidth = memory.core_bandwidth = std::nullopt;
  return memory;
}

}  // namespace

Computing::Computing(Hardware& hardware, const platform::Allocation& allocation,
                     const trace::Definitions& definitions, ProcessId first)
    : hardware_(hardware),
      definitions_(definitions),
      memory_(memory_for(hardware.platform.nodes, definitions)),
      first_(first),
      cores_per_rank_(allocation.cores_per_rank),
      fills_its_cores_(definitions.knows_parallel_work && hardware.platform.placement.cores_per_rank),
      is_threaded_(definitions.most_threads() > 1 || (fills_its_cores_ && cores_per_rank_ > 1)),
      is_described_(memory_ != platform::NodeMemory{}),
      on_cores_end_(hardware.engine.handler<&Computing::cores_end>(this)),
      on_memory_ends_(hardware.engine.handler<&Computing::one_ends>(this)) {}

Computing::Threads Computing::threads_of(trace::Rank rank) const {
  const std::uint32_t recorded = trace::threads_of(definitions_, rank);
  return {recorded, fills_its_cores_ ? cores_per_rank_ : std::min(recorded, cores_per_rank_)};
}

// The traffic is divided as the threads' time is.
Computing::Part Computing::part_of(trace::Rank rank, const trace::Call& call, bool parallel) const {
  const Duration shared =
      definitions_.knows_parallel_work ? std::min(call.parallel_work, call.work) : call.work;
  Part part{
      .work = parallel ? shared : call.work - shared, .parallel = parallel, .footprint = call.footprint};
  if (call.traffic == Bytes{} || part.work <= Duration::zero()) return part;
  const double of_one = to_seconds(call.work - shared);
  const double of_all = to_seconds(shared) * threads_of(rank).recorded;
  part.traffic = in_bytes(call.traffic) * (parallel ? of_all : of_one) / (of_one + of_all);
  return part;
}

Duration Computing::start_with_threads_or_traffic(trace::Rank rank, const Part& part, Signal done) {
  const Threads threads = part.parallel ? threads_of(rank) : Threads{};
  if (part.traffic > 0 && (is_described_ || needs_typical_figures(first_ + rank, threads)))
    return start_with_traffic(rank, part, threads, done);
  return hardware_.cores.compute(first_ + rank, part.work, 1.0 * threads.recorded / threads.here, done);
}

// A node that is not described is like the recording machine for as long as it does no more at once.
bool Computing::needs_typical_figures(ProcessId process, Threads threads) const {
  return !hardware_.platform.ideal &&
         (hardware_.cores.shares_its_node(process) || threads.here > threads.recorded);
}

Duration Computing::start_with_traffic(trace::Rank rank, const Part& part, Threads threads, Signal done) {
  const ProcessId process = first_ + rank;
  const double slowdown = hardware_.cores.slowdown_of(process);
  // Times are seconds of all threads together.
  const double recorded = to_seconds(part.work) * threads.recorded;
  const bool knows_levels = !definitions_.memory_levels.empty();
  const double recorded_a_byte =
      knows_levels
          ? recorded_supply(definitions_.memory_levels, part.footprint, threads.recorded).seconds_a_byte()
          : 0;
  // Traffic is an estimate, and cannot have been more than its time allowed.
  const double traffic = knows_levels ? std::min(part.traffic, recorded / recorded_a_byte) : part.traffic;
  const double of_cores = std::max(recorded - traffic * recorded_a_byte, 0.0) * slowdown;
  const auto time_with = [&](const trace::Supply& supply) {
    const double of_bytes = traffic * supply.seconds_a_byte();
    return knows_levels ? of_cores + of_bytes : std::max(of_cores, of_bytes);
  };
  const trace::Supply supply = supply_here(process, part.footprint, threads, Neighbours::present);
  const double time = time_with(supply);

  if (ranks_.empty()) ranks_.resize(definitions_.ranks);
  RankState& state = ranks_[rank];
  state.done = done;
  state.pending = 1;
  const Duration length = hardware_.cores.compute(
      process, part.work, time / threads.here / (to_seconds(part.work) * slowdown), on_cores_end_(rank));
  if (hardware_.cores.shares_its_node(process) && time > 0) {
    const double alone = time_with(supply_here(process, part.footprint, threads, Neighbours::absent));
    state.wait.for_lost_cache += scaled(length, std::max(1 - alone / time, 0.0));
  }

  if (!memory_.bandwidth && !needs_typical_figures(process, threads)) return length;
  if (!memory_.bandwidth)
    assumed_.memory_bandwidth = hardware_.memory.bandwidth_of(hardware_.cores.node_of(process));
  const double from_memory = traffic * supply.from_memory();
  const Duration least = std::max(length, Duration{1});
  if (hardware_.memory.is_negligible(process, threads.here, from_memory, least)) return length;
  ++state.pending;
  hardware_.memory.supply(process, threads.here, from_memory, least, on_memory_ends_(rank));
  return length;
}

// Without a recording machine to go by, caches have typical sizes and no level limits one core.
const Computing::FamiliarLevels& Computing::familiar_levels(std::uint32_t threads) {
  if (threads >= familiar_.size()) familiar_.resize(threads + 1);
  std::optional<FamiliarLevels>& known = familiar_[threads];
  if (known) return *known;
  const std::vector<trace::MemoryLevel>& levels = definitions_.memory_levels;
  if (levels.empty()) {
    return known.emplace(FamiliarLevels{in_bytes(platform::typical_l2_cache) * threads,
                                        in_bytes(platform::typical_l3_cache_a_core) * threads});
  }
  const std::size_t caches = levels.size() - 1;
  FamiliarLevels familiar{.l2 = levels.front().bandwidth,
                          .l3 = levels[std::min<std::size_t>(caches, 1)].bandwidth,
                          .memory = levels.back().bandwidth};
  for (std::size_t level = 0; level < caches; ++level)
    (level == 0 ? familiar.l2_capacity : familiar.l3_capacity) += capacity_for(levels[level], threads);
  return known.emplace(familiar);
}

trace::Supply Computing::supply_here(ProcessId process, Bytes footprint, Threads threads,
                                     Neighbours neighbours) {
  const Caches::Share share = hardware_.caches.share_of(process);
  const double last_caches =
      std::min<double>(neighbours == Neighbours::present ? share.owned : share.reached, threads.here);
  const FamiliarLevels& familiar = familiar_levels(threads.here);

  double l2_capacity = familiar.l2_capacity;
  if (memory_.l2.size)
    l2_capacity = in_bytes(*memory_.l2.size) * (memory_.l3.size == Bytes{} ? last_caches : threads.here);
  double l3_capacity = familiar.l3_capacity;
  if (memory_.l3.size) {
    l3_capacity = in_bytes(*memory_.l3.size) * last_caches;
  } else if (neighbours == Neighbours::present && needs_typical_figures(process, threads)) {
    assumed_.l3_cache =
        platform::typical_l3_cache_a_core * hardware_.caches.cores_a_cache(hardware_.cores.node_of(process));
    l3_capacity = std::min(l3_capacity, in_bytes(*assumed_.l3_cache) * last_caches);
  }

  // A bandwidth that is not given keeps pace with the core.
  const double speed = 1 / hardware_.cores.slowdown_of(process);
  trace::Supply supply(footprint);
  supply.add_cache(l2_capacity, memory_.l2.bandwidth.value_or(familiar.l2 * speed));
  supply.add_cache(l3_capacity, memory_.l3.bandwidth.value_or(familiar.l3 * speed));
  supply.add_memory(memory_.core_bandwidth.value_or(familiar.memory * speed) * memory_.speedup);
  return supply;
}

void Computing::cores_end(trace::Rank rank) {
  ranks_[rank].cores_ended = hardware_.engine.now();
  one_ends(rank);
}

void Computing::one_ends(trace::Rank rank) {
  RankState& state = ranks_[rank];
  if (--state.pending > 0) return;
  state.wait.for_bandwidth += hardware_.engine.now() - state.cores_ended;
  hardware_.engine.raise(state.done);
}

}  // namespace foresim::sim
