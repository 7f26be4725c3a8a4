#include "trace/stretch_reader.hpp"

namespace foresim::trace {

StretchReader::StretchReader(const Reader& reader)
    : file_(reader.file()), definitions_(reader.definitions()), frames_(file_) {}

void StretchReader::open(const StretchPlace& place) {
  file_.naming_damage([&] {
    if (place.block_offset != block_offset_) {
      block_offset_ = 0;  // a read that fails leaves no block
      unread_ = {};
      frames_.read({place.block_offset, place.block_length}, block_);
    }
    require(std::uint64_t{place.offset_in_block} + place.length <= block_.size(),
            "its index points outside a block");
  });
  block_offset_ = place.block_offset;
  unread_ = std::string_view(block_).substr(place.offset_in_block, place.length);
  codec_ = {.rank = place.rank, .next_call = place.first_call, .previous_end = place.begin};
}

bool StretchReader::next(Call& call) {
  if (unread_.empty()) return false;
  file_.naming_damage([&] { decode(unread_, definitions_, codec_, call); });
  return true;
}

}  // namespace foresim::trace
