#include "sweep/workers.hpp"

#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>
#include <system_error>

namespace foresim::sweep {

Workers::Workers() : on_child_(std::signal(SIGCHLD, SIG_DFL)) {
  sigemptyset(&held_);
  for (const int number : {SIGCHLD, SIGINT, SIGTERM}) sigaddset(&held_, number);
  sigprocmask(SIG_BLOCK, &held_, &before_);
}

Workers::~Workers() {
  for (const std::size_t point : points()) abandon(point);
  sigprocmask(SIG_SETMASK, &before_, nullptr);
  std::signal(SIGCHLD, on_child_);
}

void Workers::start(std::size_t point, const std::function<void()>& work) {
  std::fflush(nullptr);
  const pid_t parent = getpid();
  const pid_t child = fork();
  if (child < 0)
    throw std::system_error(errno, std::generic_category(), "cannot start a process; lower --jobs");
  if (child > 0) {
    running_[point] = child;
    return;
  }
  prctl(PR_SET_PDEATHSIG, SIGTERM);
  if (getppid() != parent) _exit(1);
  sigprocmask(SIG_SETMASK, &before_, nullptr);
  try {
    work();
  } catch (...) {
    _exit(1);
  }
  _exit(0);
}

void Workers::abandon(std::size_t point) {
  const pid_t child = running_.extract(point).mapped();
  kill(child, SIGTERM);
  waitpid(child, nullptr, 0);
}

std::vector<std::size_t> Workers::points() const {
  std::vector<std::size_t> all;
  all.reserve(running_.size());
  for (const auto& [point, child] : running_) all.push_back(point);
  return all;
}

std::vector<Workers::End> Workers::wait() {
  const timespec patience{.tv_nsec = 250'000'000};
  const int caught = sigtimedwait(&held_, nullptr, &patience);
  if (caught == SIGINT || caught == SIGTERM) {
    stop_signal_ = caught;
    return {};
  }
  std::vector<End> ended;
  for (const auto& [point, child] : running_) {
    if (int status = 0; waitpid(child, &status, WNOHANG) > 0) ended.push_back({point, status});
  }
  for (const End& end : ended) running_.erase(end.point);
  return ended;
}

}  // namespace foresim::sweep
