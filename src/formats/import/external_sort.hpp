// Sorts more plain values than memory should hold: sorted runs go to a temporary file, and are then merged.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "formats/import/scratch_file.hpp"

namespace foresim::formats {

// Values that are equal under `<` keep the order in which they were added.
template <typename Value>
class ExternalSort {
 public:
  explicit ExternalSort(std::size_t run_length = (std::size_t{4} << 20U) / sizeof(Value))
      : run_length_(run_length) {}

  void add(const Value& value) {
    held_.push_back(value);
    if (held_.size() == run_length_) spill();
  }

  // Gives each value to `visit`, in order, once.
  template <typename Visit>
  void drain(Visit visit) {
    if (runs_.empty()) {
      std::stable_sort(held_.begin(), held_.end());
      for (const Value& value : held_) visit(value);
      return;
    }
    if (!held_.empty()) spill();
    std::vector<Value>().swap(held_);
    const auto later = [](const Run* a, const Run* b) {
      return a < b ? b->head() < a->head() : !(a->head() < b->head());
    };
    std::vector<Run*> heap;
    for (Run& run : runs_) {
      refill(run);
      heap.push_back(&run);
    }
    std::ranges::make_heap(heap, later);
    while (!heap.empty()) {
      std::ranges::pop_heap(heap, later);
      Run& run = *heap.back();
      bool more = false;
      // Traces are nearly in order, so one run usually leads for long.
      do {
        visit(run.head());
        more = ++run.next < run.values.size() || refill(run);
      } while (more && (heap.size() == 1 || later(heap.front(), &run)));
      if (more) {
        std::ranges::push_heap(heap, later);
      } else {
        heap.pop_back();
      }
    }
  }

 private:
  struct Run {
    std::uint64_t offset = 0;
    std::size_t unread = 0;
    std::vector<Value> values;
    std::size_t next = 0;

    const Value& head() const { return values[next]; }
  };

  void spill() {
    std::stable_sort(held_.begin(), held_.end());
    runs_.push_back({.offset = file_.append(raw_view(held_.data(), held_.size())), .unread = held_.size()});
    held_.clear();
  }

  bool refill(Run& run) {
    run.values.resize(std::min(run.unread, std::max<std::size_t>(run_length_ / runs_.size(), 64)));
    file_.read(run.offset, raw_bytes(std::span(run.values)));
    run.offset += run.values.size() * sizeof(Value);
    run.unread -= run.values.size();
    run.next = 0;
    return !run.values.empty();
  }

  std::size_t run_length_;
  ScratchFile file_;
  std::vector<Value> held_;
  std::vector<Run> runs_;
};

}  // namespace foresim::formats
