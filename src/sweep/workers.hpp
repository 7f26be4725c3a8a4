// Forked processes, one for each point, so that a point that crashes or is killed for its memory takes no
// other with it. The caller must have no other thread. While this lives, Ctrl-C and SIGTERM only end a
// wait().
#pragma once

#include <sys/types.h>

#include <csignal>
#include <functional>
#include <map>
#include <vector>

namespace foresim::sweep {

class Workers {
 public:
  struct End {
    std::size_t point = 0;
    int status = 0;  // as from waitpid
  };

  Workers();
  Workers(const Workers&) = delete;
  Workers& operator=(const Workers&) = delete;
  // Ends those that still run.
  ~Workers();

  // The process ends with status 0, or 1 if `work` throws.
  void start(std::size_t point, const std::function<void()>& work);
  void abandon(std::size_t point);
  std::vector<std::size_t> points() const;
  std::size_t size() const { return running_.size(); }

  // For a fraction of a second at most.
  std::vector<End> wait();
  // The signal that asked us to stop, or 0.
  int stop_signal() const { return stop_signal_; }

 private:
  std::map<std::size_t, pid_t> running_;
  void (*on_child_)(int);
  sigset_t held_{};
  sigset_t before_{};
  int stop_signal_ = 0;
};

}  // namespace foresim::sweep
