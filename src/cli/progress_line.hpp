// One line of standard error that rewrites itself, and is gone at the end. A pipe gets nothing.
#pragma once

#include <fmt/core.h>
#include <unistd.h>

#include <chrono>
#include <string_view>

namespace foresim::cli {

inline bool on_terminal() { return isatty(STDERR_FILENO) != 0; }

// A line that stays, for a step whose own output may follow.
inline void announce_step(std::string_view doing) {
  if (on_terminal()) fmt::print(stderr, "foresim: {}\n", doing);
}

class ProgressLine {
 public:
  ProgressLine() = default;
  ProgressLine(const ProgressLine&) = delete;
  ProgressLine& operator=(const ProgressLine&) = delete;
  ~ProgressLine() { clear(); }

  // For what may then last a while.
  void show(std::string_view text) {
    if (!on_terminal_) return;
    shown_at_ = std::chrono::steady_clock::now();
    showing_ = true;
    // Wrapping is off meanwhile, since a line that took two rows could not be rewritten.
    fmt::print(stderr, "\033[?7l\rforesim: {}\033[K\033[?7h", text);
  }

  // For what changes often: at most ten a second are shown.
  void update(std::string_view text) {
    if (std::chrono::steady_clock::now() - shown_at_ >= std::chrono::milliseconds{100}) show(text);
  }

  void clear() {
    if (showing_) std::fputs("\r\033[K", stderr);
    showing_ = false;
  }

 private:
  bool on_terminal_ = on_terminal();
  bool showing_ = false;
  std::chrono::steady_clock::time_point shown_at_;
};

}  // namespace foresim::cli
