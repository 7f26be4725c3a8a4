#include "server/workbench/stall_watch.hpp"

#include <condition_variable>

#include "collect/merge.hpp"
#include "web/query/walk.hpp"

namespace foresim::server {
namespace {

constexpr std::chrono::seconds time_between_glances{1};
constexpr std::chrono::seconds shortest_stall{2};
// Reading the parts disturbs a job that is only computing, so it takes at most this share of the time.
constexpr int stall_for_each_look = 20;

std::uint64_t recorded_bytes(const collect::Job& job) {
  std::uint64_t bytes = 0;
  for (const auto& part : job.ranks) bytes += part ? part->header().committed : 0;
  return bytes;
}

}  // namespace

StallWatch::StallWatch(std::filesystem::path trace)
    : trace_(std::move(trace)),
      earlier_folders_(parts_folders()),
      thread_([this](const std::stop_token& stop) { watch(stop); }) {}

std::optional<Stall> StallWatch::stall() const {
  const std::lock_guard lock(mutex_);
  return stall_;
}

std::set<std::filesystem::path> StallWatch::parts_folders() const {
  std::set<std::filesystem::path> folders;
  std::error_code unreadable;
  for (const std::filesystem::path& path :
       std::filesystem::directory_iterator(trace_.parent_path(), unreadable)) {
    if (path.stem() == trace_.filename() && path.extension().string().starts_with(".parts-"))
      folders.insert(path);
  }
  return folders;
}

void StallWatch::watch(const std::stop_token& stop) {
  using Clock = std::chrono::steady_clock;
  web::yield_to_queries();
  std::uint64_t bytes = 0;
  Clock::time_point moved = Clock::now();
  Clock::duration patience = shortest_stall;
  std::condition_variable_any sleeper;
  const auto rest = [&] {
    std::unique_lock lock(mutex_);
    return !sleeper.wait_for(lock, stop, time_between_glances, [&] { return stop.stop_requested(); });
  };
  const auto tell = [&](std::optional<Stall> found) {
    const std::lock_guard lock(mutex_);
    stall_ = std::move(found);
  };
  while (rest()) {
    try {
      std::vector<std::filesystem::path> folders;
      for (const std::filesystem::path& folder : parts_folders()) {
        if (!earlier_folders_.contains(folder)) folders.push_back(folder);
      }
      collect::Job job = collect::find_job(folders);
      const Clock::time_point now = Clock::now();
      // Of a script's several jobs, the one that is found may have ended.
      if (std::exchange(bytes, recorded_bytes(job)) != recorded_bytes(job) || job.jobs != 1) {
        moved = now;
        tell({});
      } else if (!stall() && now - moved >= patience) {
        const trace::EarlyEnd places = collect::look_at(std::move(job));
        tell(Stall{moved, places.deadlock, describe_places(places)});
        patience = std::max<Clock::duration>(shortest_stall, stall_for_each_look * (Clock::now() - now));
      }
    } catch (const std::exception&) {
      continue;  // a part is being made or removed just now
    }
  }
}

}  // namespace foresim::server
