// One line of standard error that rewrites itself, and is gone at the end. A pipe gets nothing.
#pragma once

#include <fmt/core.h>
#include <unistd.h>

#include <chrono>
#include <string_view>

namespace foresim::cli {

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
    fmt::print(stderr, "\rforesim: {}\033[K", text);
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
  bool on_terminal_ = isatty(STDERR_FILENO) != 0;
  bool showing_ = false;
  std::chrono::steady_clock::time_point shown_at_;
};

}  // namespace foresim::cli
