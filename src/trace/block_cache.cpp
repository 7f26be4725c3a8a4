#include "trace/block_cache.hpp"

#include <algorithm>
#include <cstring>

namespace foresim::trace {

layout::IndexEntry checked_entry(const char* bytes, std::uint64_t place) {
  layout::IndexEntry entry;
  std::memcpy(static_cast<void*>(&entry), bytes, sizeof entry);
  require(entry.checksum == entry.expected_checksum(place), "its index fails its checksum");
  require(entry.begin >= -max_time && entry.begin <= max_time, "a time is out of range");
  return entry;
}

// The room is for about one stretch of each rank.
BlockCache::BlockCache(const StoredFile& file, layout::Extent index, Rank ranks)
    : file_(file),
      index_(index),
      room_(std::clamp<std::size_t>((std::size_t{16} << 10U) * ranks, 4 << 20U, 40 << 20U)) {}

layout::IndexEntry BlockCache::entry(std::uint64_t place) {
  constexpr std::uint64_t entries_a_page = 16;
  constexpr std::uint64_t page_size = entries_a_page * sizeof(layout::IndexEntry);
  constexpr std::uint64_t most_pages = 1021;  // a prime, since ranks' entries lie at even distances
  pages_.resize(std::min(index_.length / page_size + 1, most_pages));
  const std::uint64_t number = place / entries_a_page;
  Page& page = pages_[number % pages_.size()];
  if (page.bytes.empty() || page.number != number) {
    page.number = UINT64_MAX;  // a read that fails leaves no page
    const std::uint64_t start = number * page_size;
    file_.read({index_.offset + start, std::min(page_size, index_.length - start)}, page.bytes);
    page.number = number;
  }
  return checked_entry(&page.bytes[place % entries_a_page * sizeof(layout::IndexEntry)], place);
}

std::string_view BlockCache::take_stretch(const layout::IndexEntry& entry) {
  const auto found = by_offset_.find(entry.block_offset);
  const auto block = found == by_offset_.end() ? unpack(entry) : found->second;
  require(std::uint64_t{entry.offset_in_block} + entry.length <= block->bytes.size(),
          "its index points outside a block");
  block->taken += entry.length;
  const bool is_used_up = block->taken >= block->bytes.size();
  if (is_used_up) drop(block);
  return std::string_view(is_used_up ? dropped_ : block->bytes).substr(entry.offset_in_block, entry.length);
}

std::list<BlockCache::Block>::iterator BlockCache::unpack(const layout::IndexEntry& entry) {
  while (in_blocks_ > room_) drop(blocks_.begin());
  frames_.read({entry.block_offset, entry.block_length}, dropped_);
  in_blocks_ += dropped_.capacity();
  blocks_.push_back({entry.block_offset, 0, std::exchange(dropped_, {})});
  return by_offset_[entry.block_offset] = std::prev(blocks_.end());
}

void BlockCache::drop(std::list<Block>::iterator block) {
  in_blocks_ -= block->bytes.capacity();
  dropped_.swap(block->bytes);
  by_offset_.erase(block->offset);
  blocks_.erase(block);
}

}  // namespace foresim::trace
