// Reads single stretches of a .fsim file, for one thread; others may read the same file meanwhile. It keeps
// the last block, so stretches cost least in the order of their blocks, which keeps each rank's in order too.
#pragma once

#include <string>

#include "trace/call_codec.hpp"
#include "trace/reader.hpp"
#include "trace/stored_file.hpp"

namespace foresim::trace {

class StretchReader {
 public:
  explicit StretchReader(const Reader& reader);

  void open(const StretchPlace& place);
  // False at the stretch's end.
  bool next(Call& call);

 private:
  const StoredFile& file_;
  const Definitions& definitions_;
  FrameReader frames_;
  std::uint64_t block_offset_ = 0;
  std::string block_;
  std::string_view unread_;
  CodecState codec_;
};

}  // namespace foresim::trace
