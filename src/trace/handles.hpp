// One rank's open requests. Their numbers count up, so the list stays sorted by appending.
#pragma once

#include <algorithm>
#include <utility>
#include <vector>

#include "containers/pool.hpp"
#include "trace/call.hpp"

namespace foresim::trace {

class Handles {
 public:
  void add(RequestId id, Slot slot) {
    if (entries_.empty() || entries_.back().id < id) {
      entries_.emplace_back() = {id, slot};
    } else {
      insert(id, slot);
    }
  }

  // no_slot for a handle that is not open.
  Slot find(RequestId id) {
    const auto place = place_of(id);
    return place != entries_.end() && place->id == id ? place->slot : no_slot;
  }

  Slot take(RequestId id) {
    // Most programs complete their requests in the order made.
    if (taken_ != first_ || first_ == entries_.size() || entries_[first_].id != id)
      return search_and_take(id);
    const Slot slot = entries_[first_].slot;
    taken_ = ++first_;
    if (first_ == entries_.size()) {
      entries_.clear();
      taken_ = first_ = 0;
    } else if (first_ > few && 2 * std::size_t{first_} > entries_.size()) {
      tidy();
    }
    return slot;
  }

  const void* memory() const { return entries_.data(); }

 private:
  static constexpr std::uint32_t few = 32;

  struct Entry {
    RequestId id;
    Slot slot;
  };

  std::vector<Entry>::iterator place_of(RequestId id) {
    return std::ranges::lower_bound(entries_.begin() + first_, entries_.end(), id, {}, &Entry::id);
  }

  [[gnu::noinline]] void insert(RequestId id, Slot slot) { entries_.insert(place_of(id), {id, slot}); }

  [[gnu::noinline]] Slot search_and_take(RequestId id) {
    const auto place = place_of(id);
    if (place == entries_.end() || place->id != id || place->slot == no_slot) return no_slot;
    const Slot slot = std::exchange(place->slot, no_slot);
    if (2 * std::size_t{++taken_} > entries_.size()) tidy();
    return slot;
  }

  [[gnu::noinline]] void tidy() {
    entries_.erase(entries_.begin(), entries_.begin() + first_);
    std::erase_if(entries_, [](const Entry& entry) { return entry.slot == no_slot; });
    taken_ = first_ = 0;
  }

  std::vector<Entry> entries_;
  std::uint32_t first_ = 0;  // those before it have been taken
  std::uint32_t taken_ = 0;  // they and those that have no slot
};

}  // namespace foresim::trace
