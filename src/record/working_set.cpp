#include "record/working_set.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <bit>
#include <string>

#include "record/clock.hpp"
#include "record/smaps.hpp"
#include "record/system.hpp"
#include "trace/memory_levels.hpp"

namespace foresim::record {
namespace {

constexpr std::uintptr_t least_piece = 64U << 10U;
constexpr std::uintptr_t huge_page = 2U << 20U;
constexpr std::uintptr_t most_pieces = 512;
constexpr std::uintptr_t probed_slices = 64;
constexpr std::uintptr_t slice_bytes = 64U << 10U;
// A last cache guards itself against data that passes through once, and keeps a sweep only after many.
constexpr int warming_passes = 12;
// A core drops the prefetches that it has no room for.
[[maybe_unused]] constexpr std::uintptr_t lines_in_flight = 32;

// A page that the TLB still holds is used without setting its bit. Linux flushes the whole TLB of every core
// that the process runs on when more than 33 pages are unmapped at once.
void flush_tlb() {
  const auto page = static_cast<std::size_t>(getpagesize());
  const std::size_t size = 64 * page;
  void* pages = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (pages == MAP_FAILED) return;
  static_cast<volatile char*>(pages)[0] = 1;
  static_cast<volatile char*>(pages)[size - page] = 1;
  munmap(pages, size);
}

// Those with data that was touched. The text is not kept, since its own pages would count.
std::vector<MemoryArea> touched_areas() {
  const BriefFile file("/proc/self/smaps", O_RDONLY);
  std::vector<MemoryArea> areas;
  std::string text;
  std::array<char, 4096> piece{};
  for (long size = 0; (size = syscall(SYS_read, file.descriptor(), piece.data(), piece.size())) > 0;) {
    text.append(piece.data(), static_cast<std::size_t>(size));
    std::size_t start = 0;
    for (std::size_t end = 0; (end = text.find('\n', start)) != std::string::npos; start = end + 1)
      read_smaps_line(std::string_view(text).substr(start, end - start), areas);
    text.erase(0, start);
  }
  std::erase_if(areas, [](const MemoryArea& area) { return area.is_code || area.referenced == 0; });
  return areas;
}

void advise(std::uintptr_t start, std::uintptr_t end, int advice) {
  syscall(SYS_madvise, start, end - start, advice);
}

bool is_partly_touched(const MemoryArea& area) {
  return area.is_heap && !area.has_advice && area.size() > 2 * least_piece &&
         area.referenced < area.size() / 8 * 7;
}

// The kernel counts by area, and keeps apart the pieces of one that have different advice. The advice is
// about reading ahead from swap, and is taken back at once.
std::vector<MemoryArea> touched_pieces() {
  std::vector<MemoryArea> whole = touched_areas();
  std::erase_if(whole, [](const MemoryArea& area) { return !is_partly_touched(area); });
  for (const MemoryArea& area : whole) {
    std::uintptr_t piece = area.has_huge_pages ? huge_page : least_piece;
    while (area.size() / piece > most_pieces / std::min<std::size_t>(whole.size(), most_pieces)) piece *= 2;
    for (std::uintptr_t start = (area.start / piece + 1) * piece; start < area.end; start += 2 * piece)
      advise(start, std::min(start + piece, area.end), MADV_RANDOM);
  }
  std::vector<MemoryArea> pieces = touched_areas();
  for (const MemoryArea& area : whole) advise(area.start, area.end, MADV_NORMAL);
  return pieces;
}

}  // namespace

bool forget_touched_pages() {
  const KeepErrno keep;
  const BriefFile file("/proc/self/clear_refs", O_WRONLY);
  if (!file.is_open() || syscall(SYS_write, file.descriptor(), "1", 1) != 1) return false;
  flush_tlb();
  return true;
}

std::uint64_t touched_bytes() {
  const KeepErrno keep;
  std::array<char, 768> space{};
  return referenced_in_rollup(read_start("/proc/self/smaps_rollup", space));
}

std::uint64_t last_cache_bytes() {
  const KeepErrno keep;
  static const std::uint64_t bytes = trace::caches::of_this_core().back().size.count();
  return bytes;
}

std::uint64_t WorkingSet::locate(std::uint64_t touched) {
  const KeepErrno keep;
  known_ = true;
  ranges_.clear();
  fits_a_cache_ = touched <= last_cache_bytes();
  std::vector<MemoryArea> areas = fits_a_cache_ ? touched_pieces() : touched_areas();
  std::uint64_t data = 0;
  for (const MemoryArea& area : areas) data += area.referenced;
  std::erase_if(areas, [](const MemoryArea& area) { return area.referenced < area.size() / 4; });
  for (const MemoryArea& area : areas) ranges_.push_back({area.start, area.end});
  return fits_a_cache_ ? data : touched;
}

// One slice is drawn from each equal part of the ranges.
Nanoseconds WorkingSet::time_fetching(std::minstd_rand& chance) const {
  std::uintptr_t total = 0;
  for (const Range& range : ranges_) total += range.end - range.start;
  const std::uintptr_t stride = total / probed_slices;
  if (fits_a_cache_ || stride <= slice_bytes) return 0;
  const Nanoseconds start = monotonic_time();
  std::uintptr_t ahead = chance() % (stride - slice_bytes);
  for (const Range& range : ranges_) {
    for (; ahead < range.end - range.start; ahead += stride) {
      for (std::uintptr_t byte = 0; byte < slice_bytes; byte += line_bytes)
        __builtin_prefetch(std::bit_cast<const void*>(range.start + ahead + byte));
    }
    ahead -= range.end - range.start;
  }
  return monotonic_time() - start;
}

void WorkingSet::warm() const {
  for (int pass = 0; fits_a_cache_ && pass < warming_passes; ++pass) {
    for (const Range& range : ranges_) {
      for (std::uintptr_t line = range.start; line < range.end; line += line_bytes) {
        __builtin_prefetch(reinterpret_cast<const void*>(line));  // NOLINT(performance-no-int-to-ptr)
#ifdef __x86_64__
        if (line % (lines_in_flight * line_bytes) == 0) __builtin_ia32_lfence();
#endif
      }
    }
  }
}

}  // namespace foresim::record
