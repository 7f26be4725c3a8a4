// The frame of a .fsim file, which its reader and writer share. docs/trace-format.md is the specification.
#pragma once

#include <xxhash.h>

#include <bit>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string_view>
#include <type_traits>

#include "trace/summary.hpp"

namespace foresim::trace::layout {

static_assert(std::endian::native == std::endian::little, "fixed-size records are stored as they lie");

inline constexpr std::string_view magic{
    "\x89"
    "FSIM\r\n\x1a"};
// Only grown traces need the second, which release 0.1.0 would misread.
inline constexpr std::uint32_t first_version = 1;
inline constexpr std::uint32_t version = 2;
inline constexpr std::size_t header_size = magic.size() + sizeof version;
// No block or section unpacks to more, so that a damaged length cannot exhaust memory.
inline constexpr std::size_t max_unpacked_size = std::size_t{1} << 30U;

struct Extent {
  std::uint64_t offset = 0;
  std::uint64_t length = 0;
};

enum class SectionId : std::uint64_t {
  definitions,
  summary,
  stretch_counts,
  index,
  network,
  digest,
  early_end
};

struct Section {
  SectionId id{};
  Extent extent;
};

// Where one stretch lies. The index holds these by rank and then by time, uncompressed, so that a cursor
// reads the one that it needs.
struct IndexEntry {
  std::uint64_t block_offset = 0;
  std::uint32_t block_length = 0;
  std::uint32_t offset_in_block = 0;
  std::uint64_t first_call = 0;
  Duration begin{};
  TimeSplit split;
  std::uint32_t length = 0;
  std::uint32_t checksum = 0;

  // Seeded with the entry's place, so that one found elsewhere fails too.
  std::uint32_t expected_checksum(std::uint64_t place) const {
    return XXH32(this, offsetof(IndexEntry, checksum), static_cast<std::uint32_t>(place));
  }
};
static_assert(sizeof(IndexEntry) == 88 && std::has_unique_object_representations_v<IndexEntry>);

// Of all the bytes before its section. Each part has a checksum of its own, but only this tells that they
// belong together, as they do not after a copy over an older trace has been cut short.
class Digest {
 public:
  Digest() { XXH64_reset(state_.get(), 0); }

  void add(std::string_view bytes) { XXH64_update(state_.get(), bytes.data(), bytes.size()); }
  std::uint64_t value() const { return XXH64_digest(state_.get()); }

 private:
  std::unique_ptr<XXH64_state_t, decltype(&XXH64_freeState)> state_{XXH64_createState(), XXH64_freeState};
};

template <typename Record>
std::string_view bytes_of(const Record& record) {
  static_assert(std::has_unique_object_representations_v<Record>);
  return {reinterpret_cast<const char*>(&record), sizeof record};
}

}  // namespace foresim::trace::layout
