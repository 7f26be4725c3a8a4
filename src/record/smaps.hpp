// What /proc/self/smaps says of each area of memory.
#pragma once

#include <algorithm>
#include <charconv>
#include <cstdint>
#include <string_view>
#include <vector>

namespace foresim::record {

struct MemoryArea {
  std::uintptr_t start = 0;
  std::uintptr_t end = 0;
  std::uint64_t referenced = 0;  // bytes in pages that were touched since clear_refs was written
  bool is_heap = false;          // private memory that no file backs, other than the first thread's stack
  bool is_code = false;  // or a library's constants: any process that uses them may mark them as touched
  bool has_huge_pages = false;
  bool has_advice = false;  // MADV_RANDOM or MADV_SEQUENTIAL

  std::uint64_t size() const { return end - start; }
};

inline std::uint64_t first_number_in(std::string_view text) {
  std::uint64_t number = 0;
  text.remove_prefix(std::min(text.size(), text.find_first_of("0123456789")));
  std::from_chars(text.data(), text.data() + text.size(), number);
  return number;
}

// In bytes, from smaps_rollup, which has all areas as one.
inline std::uint64_t referenced_in_rollup(std::string_view text) {
  const std::size_t place = text.find("\nReferenced:");
  return place != std::string_view::npos ? first_number_in(text.substr(place)) * 1024 : 0;
}

// A line either begins an area or adds to the last one.
inline void read_smaps_line(std::string_view line, std::vector<MemoryArea>& areas) {
  const char* last = line.data() + line.size();
  const auto has = [&](std::string_view text) { return line.find(text) != std::string_view::npos; };
  MemoryArea next;
  const char* dash = std::from_chars(line.data(), last, next.start, 16).ptr;
  if (dash != last && *dash == '-' && std::from_chars(dash + 1, last, next.end, 16).ptr != dash + 1) {
    next.end = std::max(next.start, next.end);
    next.is_heap = has(" rw-p ") && !has("/") && !line.ends_with("[stack]");
    next.is_code = has(" r-xp ") || (has(" r--p ") && (line.ends_with(".so") || has(".so.")));
    areas.push_back(next);
    return;
  }
  if (areas.empty()) return;
  MemoryArea& area = areas.back();
  if (line.starts_with("Referenced:"))
    area.referenced = std::min(first_number_in(line), area.size() / 1024) * 1024;
  if (line.starts_with("AnonHugePages:")) area.has_huge_pages = first_number_in(line) > 0;
  if (line.starts_with("VmFlags:")) area.has_advice = has(" rr") || has(" sr");
}

}  // namespace foresim::record
