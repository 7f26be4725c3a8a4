// A stream of bytes for each rank, written in any mixture and kept in runs in one temporary file.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "formats/import/scratch_file.hpp"

namespace foresim::formats {

class RankSpool {
 public:
  std::size_t ranks() const { return streams_.size(); }  // one more than the highest that has bytes
  std::uint64_t size(std::size_t rank) const;

  void append(std::size_t rank, std::string_view bytes);
  // Replaces bytes that were all given to one append().
  void overwrite(std::size_t rank, std::uint64_t offset, std::string_view bytes);
  // Returns how many bytes it read. Any number of threads may read at once.
  std::size_t read(std::size_t rank, std::uint64_t offset, std::span<char> bytes) const;

 private:
  struct Run {
    std::uint64_t begin = 0;  // in its stream
    std::uint64_t in_file = 0;
  };

  struct Stream {
    std::vector<Run> runs;
    std::uint64_t spilled = 0;
    std::string held;  // what follows the runs
  };

  void spill();

  ScratchFile file_;
  std::vector<Stream> streams_;
  std::size_t held_ = 0;
};

}  // namespace foresim::formats
