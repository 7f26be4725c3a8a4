// A temporary file with no name, in TMPDIR, where importers keep what would make memory follow a trace's
// length.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

namespace foresim::formats {

class ScratchFile {
 public:
  ScratchFile() = default;  // nothing is made until the first write
  ScratchFile(const ScratchFile&) = delete;
  ScratchFile& operator=(const ScratchFile&) = delete;
  ~ScratchFile();

  // Returns where the bytes begin.
  std::uint64_t append(std::string_view bytes);
  void write(std::uint64_t offset, std::string_view bytes);
  // What was never written reads as zeros.
  void read(std::uint64_t offset, std::span<char> bytes) const;

 private:
  int descriptor_ = -1;
  std::uint64_t size_ = 0;
};

template <typename Plain>
std::span<char> raw_bytes(std::span<Plain> values) {
  return {reinterpret_cast<char*>(values.data()), values.size_bytes()};
}

template <typename Plain>
std::string_view raw_view(const Plain* values, std::size_t count = 1) {
  return {reinterpret_cast<const char*>(values), count * sizeof(Plain)};
}

}  // namespace foresim::formats
