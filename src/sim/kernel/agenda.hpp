// Items that lie in the future, handed out an instant at a time and in the order added.
//
// It is a radix heap, which needs only that nothing lies in the past. A time is a number of digits, and an
// item waits in the bucket of the highest digit in which it differs from now. Buckets are chains of chunks
// from one pool, so that memory follows the items.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <deque>
#include <span>
#include <utility>
#include <vector>

#include "containers/prefetch.hpp"
#include "units/quantities.hpp"

namespace foresim::sim {

template <typename Item>
class Agenda {
 public:
  Duration now() const { return now_; }

  // `time` is after now.
  void add(Duration time, Item item) {
    const auto ticks = static_cast<std::uint64_t>(time.count());
    const auto level = static_cast<unsigned>(std::bit_width(ticks ^ now_.count()) - 1) / digit_bits;
    const auto digit = static_cast<unsigned>(ticks >> (level * digit_bits)) % radix;
    Bucket& bucket = buckets_[level][digit];
    if (bucket.last == nullptr) {
      bucket.first = bucket.last = take_chunk();
      digits_[level] |= std::uint64_t{1} << digit;
      levels_ |= 1U << level;
    } else if (bucket.last->size == bucket.last->entries.size()) {
      bucket.last = bucket.last->next = take_chunk();
    }
    ++bucket.size;
    bucket.earliest = std::min(bucket.earliest, time);
    bucket.last->entries[bucket.last->size++] = {time, item};
  }

  // Moves on to the next instant that has items, and appends them to `due`. False if there is none.
  // Most items are announced once before, when only a few dozen are ahead of them: `announce` is given a
  // function that visits them.
  template <typename Announce>
  bool advance(std::vector<Item>& due, Announce announce) {
    if (levels_ == 0) return false;
    const int level = std::countr_zero(levels_);
    Bucket& nearest = buckets_[level][std::countr_zero(digits_[level])];
    digits_[level] &= digits_[level] - 1;
    if (digits_[level] == 0) levels_ &= levels_ - 1;
    now_ = std::exchange(nearest.earliest, Duration::max());
    Chunk* const first = nearest.first;
    Chunk* const last = std::exchange(nearest.last, nullptr);
    const std::size_t size = std::exchange(nearest.size, 0);
    if (level >= announced_below_) {
      announced_below_ = size <= few ? level : 0;
      if (size <= few) {
        announce([&](auto visit) {
          for (const Chunk* chunk = first; chunk != nullptr; chunk = chunk->next) {
            for (const Entry& entry : chunk->used()) visit(entry.item);
          }
        });
      }
    }
    for (Chunk* chunk = first;;) {
      for (const Entry& entry : chunk->used())
        entry.time == now_ ? due.push_back(entry.item) : add(entry.time, entry.item);
      Chunk* const next = std::exchange(chunk->next, spare_);
      spare_ = chunk;
      if (chunk == last) return true;
      chunk = next;
      prefetch(chunk->next, sizeof(Chunk));
    }
  }

  // Only when no item is left.
  void turn_back(Duration time) { now_ = time; }

 private:
  static constexpr std::size_t few = 256;
  static constexpr unsigned digit_bits = 6;
  static constexpr unsigned radix = 1U << digit_bits;
  static constexpr unsigned level_count = 64 / digit_bits + 1;

  struct Entry {
    Duration time;
    Item item;
  };

  struct Chunk {
    Chunk* next = nullptr;
    std::size_t size = 0;
    std::array<Entry, 15> entries;

    std::span<const Entry> used() const { return {entries.data(), size}; }
  };

  struct Bucket {
    Chunk* first = nullptr;
    Chunk* last = nullptr;
    Duration earliest = Duration::max();
    std::size_t size = 0;
  };

  Chunk* take_chunk() {
    if (spare_ == nullptr) [[unlikely]]
      return &chunks_.emplace_back();
    Chunk* const chunk = std::exchange(spare_, spare_->next);
    chunk->next = nullptr;
    chunk->size = 0;
    return chunk;
  }

  Duration now_{};
  unsigned levels_ = 0;                              // those with items, as bits
  std::array<std::uint64_t, level_count> digits_{};  // likewise, a level's buckets
  std::array<std::array<Bucket, radix>, level_count> buckets_;
  int announced_below_ = 0;  // the level from which the last announced items came
  Chunk* spare_ = nullptr;
  std::deque<Chunk> chunks_;
};

}  // namespace foresim::sim
