// Writes this process's part. Until the file is needed it fills a buffer in memory, so a shell or a
// launcher that inherits the preload leaves nothing behind. After a failure it goes back to that buffer
// and discards it, so callers need not check.
#pragma once

#include <atomic>
#include <string>
#include <string_view>

#include "record/part_format.hpp"
#include "trace/varint.hpp"

namespace foresim::record {

class PartWriter {
 public:
  explicit PartWriter(std::string folder);

  PartHeader& header() { return mapping_->header; }
  const std::string& folder() const { return folder_; }
  bool has_file() const { return !path_.empty(); }
  int error() const { return error_; }

  void make_folder();
  void create_file();
  // NFS sends what was written through a mapping to its server only when it is told to, or when a descriptor
  // of the file is closed. The kernel closes the one that is held however the process ends, even by SIGKILL.
  void hold_open() const;
  void sync() const;
  // Never touches the file again.
  void abandon_file();

  [[gnu::always_inline]] void put(std::uint64_t number) {
    if (used_ > part_buffer_bytes - trace::max_varint_size) flush();
    char* start = mapping_->buffer.data();
    used_ = static_cast<std::size_t>(trace::put_varint(start + used_, number) - start);
  }
  void put(Record record) { put(head_of(record)); }
  void put_time(Nanoseconds time) { put(static_cast<std::uint64_t>(time)); }
  void put(std::string_view text);
  void put(PartPlace place) {
    put(place.source);
    put(place.offset);
  }
  [[gnu::always_inline]] void put_unless_zero(Record record, std::uint64_t number) {
    if (number == 0) return;
    put(record);
    put(number);
  }

  // Flushes now what would otherwise be flushed within the next few records.
  void make_room() {
    if (used_ > part_buffer_bytes - 256) flush();
  }

  // A whole record with no operations, committed. False if the buffer must be flushed first.
  [[gnu::always_inline]] bool put_bare(std::uint64_t head, Nanoseconds time) {
    Mapping& mapping = *mapping_;
    const std::uint64_t flushed = mapping.header.flushed;
    const Nanoseconds delay = time - mapping.header.latest;
    if (used_ > part_buffer_bytes - 2 * trace::max_varint_size || delay < 0) return false;
    char* start = mapping.buffer.data();
    const char* end =
        trace::put_varint(trace::put_varint(start + used_, head), static_cast<std::uint64_t>(delay));
    const auto used = static_cast<std::size_t>(end - start);
    used_ = used;
    mapping.header.latest = time;
    std::atomic_signal_fence(std::memory_order_release);
    mapping.header.committed = flushed + used;
    return true;
  }

  // Everything put so far is whole records.
  void commit() {
    std::atomic_signal_fence(std::memory_order_release);
    header().committed = header().flushed + used_;
  }

 private:
  struct Mapping {
    PartHeader header;
    alignas(part_header_bytes) std::array<char, part_buffer_bytes> buffer;
  };

  [[gnu::cold]] void flush();
  void fail();

  Mapping* memory_;
  Mapping* mapping_;
  std::size_t used_ = 0;
  int error_ = 0;
  std::string folder_;
  std::string path_;
};

}  // namespace foresim::record
