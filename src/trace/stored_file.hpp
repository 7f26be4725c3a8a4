// The bytes and frames of a .fsim file. What is not as the format says throws Damage.
#pragma once

#include <filesystem>
#include <memory>
#include <string>

#include "errors/input_error.hpp"
#include "trace/layout.hpp"
#include "trace/varint.hpp"

struct ZSTD_DCtx_s;

namespace foresim::trace {

inline void require(bool holds, const char* damage) {
  if (!holds) throw Damage(damage);
}

// One descriptor, through which any number of threads may read.
class StoredFile {
 public:
  explicit StoredFile(const std::filesystem::path& path);
  StoredFile(const StoredFile&) = delete;
  StoredFile& operator=(const StoredFile&) = delete;
  ~StoredFile();

  const std::string& name() const { return name_; }
  std::uint64_t size() const { return size_; }

  void read(layout::Extent extent, std::string& bytes) const;

  // Turns Damage into an InputError that names the file.
  template <typename Reading>
  std::invoke_result_t<Reading> naming_damage(Reading reading) const {
    try {
      return reading();
    } catch (const Damage& damage) {
      throw InputError("{}: the trace is damaged: {}; copy or make it again", name_, damage.what());
    }
  }

 private:
  std::string name_;
  std::uint64_t size_ = 0;
  int descriptor_ = -1;
};

// Unpacks frames, for one thread.
class FrameReader {
 public:
  explicit FrameReader(const StoredFile& file);

  void read(layout::Extent extent, std::string& content);

 private:
  const StoredFile& file_;
  std::string frame_;
  std::unique_ptr<ZSTD_DCtx_s, std::size_t (*)(ZSTD_DCtx_s*)> unpacker_;
};

}  // namespace foresim::trace
