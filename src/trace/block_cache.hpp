// The unpacked blocks and index pages of a .fsim file that one thread's cursors will soon need again.
//
// A block holds stretches of many ranks, which come to it at about the same time but in any order. So it is
// kept until each has been taken, unless the blocks that wait outgrow their room.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <list>
#include <string>
#include <vector>

#include "trace/stored_file.hpp"

namespace foresim::trace {

// Throws Damage unless the bytes are a sound entry for that place in the index.
layout::IndexEntry checked_entry(const char* bytes, std::uint64_t place);

class BlockCache {
 public:
  BlockCache(const StoredFile& file, layout::Extent index, Rank ranks);

  layout::IndexEntry entry(std::uint64_t place);
  // Valid until the next call.
  std::string_view take_stretch(const layout::IndexEntry& entry);

 private:
  struct Block {
    std::uint64_t offset = 0;
    std::size_t taken = 0;
    std::string bytes;
  };

  struct Page {
    std::uint64_t number = 0;
    std::string bytes;
  };

  std::list<Block>::iterator unpack(const layout::IndexEntry& entry);
  void drop(std::list<Block>::iterator block);

  const StoredFile& file_;
  layout::Extent index_;
  FrameReader frames_{file_};
  std::vector<Page> pages_;
  std::list<Block> blocks_;  // the oldest first
  absl::flat_hash_map<std::uint64_t, std::list<Block>::iterator> by_offset_;
  std::string dropped_;  // the last block to go, whose memory serves the next
  std::size_t in_blocks_ = 0;
  std::size_t room_;
};

}  // namespace foresim::trace
