// A program that runs while the page watches. When it has ended, so has everything that it started.
#pragma once

#include <sys/types.h>

#include <atomic>
#include <chrono>
#include <cstdint>
#include <functional>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

namespace foresim::server {

// The beginning and the end of a program's output: a compiler's first error, and a run's last words.
class Transcript {
 public:
  void append(std::string_view bytes);
  std::string text() const;
  std::uint64_t size() const;  // of all that was appended

 private:
  mutable std::mutex mutex_;
  std::string head_;
  std::string tail_;
  std::uint64_t size_ = 0;
};

class Process {
 public:
  struct End {
    int status = 0;  // 128 more than the signal, if one killed it
    bool cancelled = false;
    std::string output;
  };

  // `on_end` is called from another thread. Throws InputError if the program cannot be started.
  Process(const std::vector<std::string>& command, std::function<void(const End&)> on_end);
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  // Cancels it, and waits.
  ~Process();

  // Asks the program to end, then kills what it started, and at last the program itself. In between, foresim
  // record has time to keep what a stuck job has recorded.
  void cancel() { cancelled_ = true; }

  const Transcript& transcript() const { return transcript_; }

 private:
  int watch();
  bool read_output(std::chrono::milliseconds patience);

  Transcript transcript_;
  std::atomic<bool> cancelled_ = false;
  pid_t child_ = 0;
  int output_ = -1;
  std::thread watcher_;
};

}  // namespace foresim::server
