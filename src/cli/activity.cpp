#include "cli/activity.hpp"

#include <condition_variable>
#include <csignal>
#include <mutex>

#include "cli/progress_line.hpp"

namespace foresim::cli {
namespace {

void tick(const std::stop_token& stop, const std::string& doing) {
  const auto began = std::chrono::steady_clock::now();
  ProgressLine line;
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any sleeper;
  while (
      !sleeper.wait_for(lock, stop, std::chrono::milliseconds{100}, [&] { return stop.stop_requested(); })) {
    const auto seconds = (std::chrono::steady_clock::now() - began) / std::chrono::seconds{1};
    line.show(fmt::format("{}, {} s", doing, seconds));
  }
}

}  // namespace

Activity::Activity(const std::string& doing) {
  if (!on_terminal()) return;
  // The thread inherits the mask, and so leaves every signal to the thread that works.
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  pthread_sigmask(SIG_BLOCK, &all, &before);
  ticker_ = std::jthread(tick, doing);
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
}

}  // namespace foresim::cli
