// The stacks that signal handlers have found since the rank's last call. When it is full, every other one is
// dropped and later ones are taken half as often, so they stay evenly spread over a stretch of any length.
#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <mutex>
#include <span>

#include "record/stacks/place.hpp"
#include "record/system.hpp"

namespace foresim::record {

class SampleBuffer {
 public:
  bool has_any() const { return has_any_.load(std::memory_order_relaxed); }

  // `stack` has the innermost frame first.
  void add(std::uint32_t thread, std::span<const Place> stack) {
    if (!lock_.try_lock_for_a_moment()) return;
    const std::lock_guard guard(lock_, std::adopt_lock);
    if (used_ + stack.size() > places_.size() || count_ == samples_.size()) thin_out();
    if (!is_drawn(thinnings_) || used_ + stack.size() > places_.size() || count_ == samples_.size()) return;
    samples_[count_++] = {thread, static_cast<std::uint32_t>(stack.size())};
    std::ranges::copy(stack, places_.begin() + used_);
    used_ += stack.size();
    has_any_.store(true, std::memory_order_relaxed);
  }

  // Calls visit(thread, stack) for each, and forgets them.
  template <typename Visit>
  void drain(Visit visit) {
    const std::lock_guard guard(lock_);
    std::size_t start = 0;
    for (const auto [thread, size] : std::span(samples_).first(count_)) {
      visit(thread, std::span<const Place>(places_).subspan(start, size));
      start += size;
    }
    count_ = used_ = thinnings_ = 0;
    has_any_.store(false, std::memory_order_relaxed);
  }

 private:
  struct Sample {
    std::uint32_t thread;
    std::uint32_t size;
  };

  // One in 2^halvings, by chance: every second sample might always be the same thread's.
  bool is_drawn(std::size_t halvings) {
    chance_ = chance_ * 6364136223846793005U + 1442695040888963407U;
    return halvings == 0 || chance_ >> (64 - std::min<std::size_t>(halvings, 63)) == 0;
  }

  void thin_out() {
    const std::span all = std::span(samples_).first(count_);
    count_ = used_ = 0;
    ++thinnings_;
    for (const Place* stack = places_.data(); const Sample sample : all) {
      if (is_drawn(1)) {
        samples_[count_++] = sample;
        for (std::size_t frame = 0; frame < sample.size; ++frame) places_[used_++] = stack[frame];
      }
      stack += sample.size;
    }
  }

  SpinLock lock_;
  std::atomic<bool> has_any_ = false;
  std::size_t count_ = 0;
  std::size_t used_ = 0;
  std::size_t thinnings_ = 0;
  std::uint64_t chance_ = 0;
  std::array<Sample, 4096> samples_{};
  std::array<Place, 32768> places_;
};

}  // namespace foresim::record
