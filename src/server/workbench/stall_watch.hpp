// Tells where the ranks of a job that is being recorded are, once none has begun or ended a call for a while.
// It reads the parts that the ranks are writing, so the job does nothing for it.
#pragma once

#include <chrono>
#include <filesystem>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <thread>
#include <vector>

namespace foresim::server {

struct Stall {
  std::chrono::steady_clock::time_point since;
  bool deadlock = false;
  std::vector<std::string> places;
};

class StallWatch {
 public:
  // Before `foresim record -o trace` starts.
  explicit StallWatch(std::filesystem::path trace);

  std::optional<Stall> stall() const;

 private:
  std::set<std::filesystem::path> parts_folders() const;
  void watch(const std::stop_token& stop);

  std::filesystem::path trace_;
  std::set<std::filesystem::path> earlier_folders_;
  mutable std::mutex mutex_;
  std::optional<Stall> stall_;
  std::jthread thread_;
};

}  // namespace foresim::server
