#include "parallel/for_each.hpp"

#include <sched.h>

#include <algorithm>
#include <atomic>
#include <charconv>
#include <cstdlib>
#include <exception>
#include <optional>
#include <string_view>
#include <thread>
#include <vector>

#include "errors/explanation.hpp"
#include "errors/memory.hpp"

namespace foresim::parallel {
namespace {

// Its stack and the allocator's arena, which count against ulimit -v though they are hardly touched.
constexpr std::uint64_t bytes_a_thread = 144 << 20U;

thread_local bool inside_a_task = false;

std::optional<std::size_t> count_in(const char* text) {
  const std::string_view digits = text == nullptr ? "" : text;
  std::size_t count = 0;
  const auto [end, error] = std::from_chars(digits.begin(), digits.end(), count);
  return error == std::errc{} && end == digits.end() && count > 0 ? std::optional(count) : std::nullopt;
}

std::size_t threads_for(std::size_t count, std::uint64_t bytes_each) {
  const std::size_t wanted = inside_a_task ? 1 : std::min(count, most_threads());
  if (wanted < 2) return 1;
  return std::clamp<std::uint64_t>(free_memory() / (bytes_each + bytes_a_thread), 1, wanted);
}

struct Outcome {
  bool ended = false;
  std::exception_ptr error;
};

// Leaves a task that ran out of memory, and those that were never begun, as not ended.
void run_side_by_side(std::size_t threads, const std::function<void(std::size_t)>& task,
                      std::vector<Outcome>& outcomes) {
  std::atomic<std::size_t> next = 0;
  const auto work = [&] {
    inside_a_task = true;
    for (std::size_t index = next++; index < outcomes.size(); index = next++) {
      try {
        task(index);
        outcomes[index].ended = true;
        continue;
      } catch (const std::exception& error) {
        if (!is_lack_of_memory(error) && dynamic_cast<const OutOfMemory*>(&error) == nullptr)
          outcomes[index] = {true, std::current_exception()};
      } catch (...) {
        outcomes[index] = {true, std::current_exception()};
      }
      next = outcomes.size();
    }
    inside_a_task = false;
  };
  std::vector<std::jthread> others;
  try {
    while (others.size() + 1 < threads) others.emplace_back(work);
  } catch (const std::system_error&) {
    // The system allows no more threads, so those that it gave do all the work.
  }
  work();
}

}  // namespace

std::size_t most_threads() {
  if (const char* asked = std::getenv("FORESIM_THREADS"); asked != nullptr && *asked != 0) {
    if (const std::optional<std::size_t> count = count_in(asked)) return *count;
    throw InputError("FORESIM_THREADS is \"{}\"; give a whole number from 1, or unset it", asked);
  }
  cpu_set_t allowed;
  const std::size_t cores = sched_getaffinity(0, sizeof allowed, &allowed) == 0
                                ? CPU_COUNT(&allowed)
                                : std::max(std::thread::hardware_concurrency(), 1U);
  // Slurm does not confine a job to its cores everywhere.
  return std::min(cores, count_in(std::getenv("SLURM_CPUS_ON_NODE")).value_or(cores));
}

void for_each(std::size_t count, std::uint64_t bytes_each, const std::function<void(std::size_t)>& task) {
  std::vector<Outcome> outcomes(count);
  if (const std::size_t threads = threads_for(count, bytes_each); threads > 1)
    run_side_by_side(threads, task, outcomes);
  for (std::size_t index = 0; index < count; ++index) {
    if (outcomes[index].error) std::rethrow_exception(outcomes[index].error);
    if (!outcomes[index].ended) task(index);
  }
}

}  // namespace foresim::parallel
