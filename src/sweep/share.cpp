#include "sweep/share.hpp"

#include <absl/strings/numbers.h>
#include <sched.h>

#include <algorithm>
#include <cstdlib>
#include <numeric>
#include <thread>

#include "errors/input_error.hpp"
#include "random/random.hpp"

namespace foresim::sweep {
namespace {

std::optional<std::size_t> number_in(const char* variable) {
  const char* text = std::getenv(variable);
  std::uint32_t number = 0;
  if (text == nullptr || !absl::SimpleAtoi(text, &number)) return std::nullopt;
  return number;
}

std::optional<Place> place_in(const char* index_variable, const char* count_variable) {
  const auto index = number_in(index_variable);
  const auto count = number_in(count_variable);
  if (!index || !count || *index >= *count) return std::nullopt;
  return Place{*index, *count};
}

// mpirun comes first: under Slurm, its ranks inherit the numbers of its own daemons.
Place rank_place() {
  if (const auto place = place_in("OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE")) return *place;
  if (const auto place = place_in("PMI_RANK", "PMI_SIZE")) return *place;
  if (const auto place = place_in("SLURM_PROCID", "SLURM_STEP_NUM_TASKS")) return *place;
  // A batch script is task 0 of SLURM_NTASKS too, though it runs alone.
  const auto place = place_in("SLURM_PROCID", "SLURM_NTASKS");
  return place && place->index > 0 ? *place : Place{};
}

Place array_place() {
  const auto id = number_in("SLURM_ARRAY_TASK_ID");
  if (!id) return {};
  const std::size_t first = number_in("SLURM_ARRAY_TASK_MIN").value_or(0);
  const std::size_t step = std::max<std::size_t>(number_in("SLURM_ARRAY_TASK_STEP").value_or(1), 1);
  const auto last = number_in("SLURM_ARRAY_TASK_MAX");
  const std::size_t span = last && *last >= first ? (*last - first) / step + 1 : 0;
  const std::size_t count = number_in("SLURM_ARRAY_TASK_COUNT").value_or(span);
  if (*id < first || (*id - first) % step != 0 || (*id - first) / step >= count || (last && span != count)) {
    throw InputError(
        "the points cannot be shared among this job array's tasks, whose numbers are no even range; submit "
        "it as --array=0-9, or give each task --share I/N");
  }
  return {(*id - first) / step, count};
}

Place manual_place(const std::string& text) {
  const std::size_t slash = text.find('/');
  std::uint32_t number = 0;
  std::uint32_t count = 0;
  if (slash == std::string::npos || !absl::SimpleAtoi(text.substr(0, slash), &number) ||
      !absl::SimpleAtoi(text.substr(slash + 1), &count) || number < 1 || number > count) {
    throw InputError("--share {}: write I/N with I from 1 to N, such as 2/8", text);
  }
  return {number - 1, count};
}

std::size_t cores_for(const Place& rank) {
  cpu_set_t allowed;
  std::size_t cores = sched_getaffinity(0, sizeof allowed, &allowed) == 0
                          ? CPU_COUNT(&allowed)
                          : std::thread::hardware_concurrency();
  // Slurm does not confine a job to its cores everywhere.
  cores = std::min(cores, number_in("SLURM_CPUS_ON_NODE").value_or(cores));
  if (rank.count > 1) {
    const std::size_t neighbours =
        number_in("OMPI_COMM_WORLD_LOCAL_SIZE").value_or(number_in("MPI_LOCALNRANKS").value_or(cores));
    cores = std::min(cores, number_in("SLURM_CPUS_PER_TASK").value_or(cores / std::max(neighbours, 1UL)));
  }
  return std::max(cores, 1UL);
}

}  // namespace

Share find_share(const std::string& manual) {
  const Place rank = rank_place();
  return {manual.empty() ? array_place() : manual_place(manual), rank, cores_for(rank)};
}

Hand deal(std::size_t points, const Share& share) {
  std::vector<std::size_t> order(points);
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [](std::size_t point) { return draw(0, point); });
  Hand hand;
  for (std::size_t turn = share.task.index; turn < points; turn += share.task.count) {
    if (turn / share.task.count % share.rank.count == share.rank.index) {
      hand.own.push_back(order[turn]);
    } else if (share.rank.index == 0) {
      hand.others.push_back(order[turn]);
    }
  }
  std::ranges::reverse(hand.others);
  return hand;
}

}  // namespace foresim::sweep
