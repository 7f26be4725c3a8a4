// Independent tasks, such as simulations, on as many cores as the process may use and its memory allows.
// The outcome is that of running them in order on one thread, provided that each writes only its own result.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>

namespace foresim::parallel {

// FORESIM_THREADS if it is set, and otherwise the cores that the process may run on.
std::size_t most_threads();

// As what a task takes, it makes them run in turn.
inline constexpr std::uint64_t all_memory = std::uint64_t{1} << 62U;

// Runs task(0) to task(count - 1), and begins them in that order, so the longest should come first.
// `bytes_each` is what one is expected to take. A task that runs out of memory beside others is run again
// alone. Once one has thrown no more are begun, and the exception of the lowest index is thrown on.
// A call from inside a task stays on its thread.
void for_each(std::size_t count, std::uint64_t bytes_each, const std::function<void(std::size_t)>& task);

}  // namespace foresim::parallel
