// Checksums would stop a search at the door, so an input is a part of a sample file and edits to it.
// Edits to the file as it lies must be refused, or change nothing. Edits to a section, a stretch or an index
// entry get true checksums, and so reach the decoders.
#include <fuzzer/FuzzedDataProvider.h>
#include <zstd.h>

#include <cstdlib>
#include <cstring>

#include "errors/input_error.hpp"
#include "formats/open.hpp"
#include "fuzz/trace_input.hpp"
#include "trace/reader.hpp"
#include "trace/sections.hpp"
#include "trace/stored_file.hpp"

namespace foresim::fuzz {
namespace {

using trace::layout::bytes_of;
using trace::layout::Extent;
using trace::layout::IndexEntry;
using trace::layout::SectionId;

struct Sample {
  Sample() { reader.file().read({0, reader.file().size()}, bytes); }

  std::string unpacked(Extent extent) const {
    std::string content;
    trace::FrameReader(reader.file()).read(extent, content);
    return content;
  }

  template <typename Record>
  Record record_at(std::uint64_t offset) const {
    Record record;
    std::memcpy(static_cast<void*>(&record), &bytes[offset], sizeof record);
    return record;
  }

  trace::Directory directory() const {
    return trace::unpack<trace::Directory>(
        unpacked(record_at<Extent>(bytes.size() - trace::layout::magic.size() - sizeof(Extent))));
  }

  trace::Reader reader{store(*formats::open(FORESIM_SAMPLE, "json"))};
  std::vector<std::vector<trace::Call>> calls = calls_of(reader);
  std::string bytes;
};

std::string edited(std::string bytes, FuzzedDataProvider& edits) {
  while (edits.remaining_bytes() > 0) {
    const auto place = edits.ConsumeIntegralInRange<std::size_t>(0, bytes.size());
    const auto removed = edits.ConsumeIntegralInRange<std::size_t>(0, 15);
    bytes.replace(place, removed,
                  edits.ConsumeBytesAsString(edits.ConsumeIntegralInRange<std::size_t>(0, 15)));
  }
  return bytes;
}

Extent append_frame(std::string& file, const std::string& content) {
  std::string frame(ZSTD_compressBound(content.size()), '\0');
  frame.resize(ZSTD_compress(frame.data(), frame.size(), content.data(), content.size(), 1));
  file += frame;
  return {file.size() - frame.size(), frame.size()};
}

void edit_entry(const Sample& sample, Extent index, FuzzedDataProvider& edits, std::string& file) {
  const auto place = edits.ConsumeIntegralInRange<std::uint64_t>(0, index.length / sizeof(IndexEntry) - 1);
  const std::uint64_t offset = index.offset + place * sizeof(IndexEntry);
  auto entry = sample.record_at<IndexEntry>(offset);
  if (edits.ConsumeBool()) {
    const std::string stretch = edited(
        sample.unpacked({entry.block_offset, entry.block_length}).substr(entry.offset_in_block, entry.length),
        edits);
    const Extent block = append_frame(file, stretch);
    entry.block_offset = block.offset;
    entry.block_length = block.length;
    entry.offset_in_block = 0;
    entry.length = stretch.size();
  } else {
    edited(std::string(bytes_of(entry)), edits).copy(reinterpret_cast<char*>(&entry), sizeof entry);
  }
  entry.checksum = entry.expected_checksum(place);
  file.replace(offset, sizeof entry, bytes_of(entry));
}

std::string with_true_checksums(const Sample& sample, FuzzedDataProvider& edits) {
  std::string file = sample.bytes;
  trace::Directory directory = sample.directory();
  std::erase_if(directory, [](const auto& section) { return section.id == SectionId::digest; });
  auto& [id, extent] = directory[edits.ConsumeIntegralInRange<std::size_t>(0, directory.size() - 1)];
  if (id == SectionId::index) {
    edit_entry(sample, extent, edits, file);
  } else {
    extent = append_frame(file, edited(sample.unpacked(extent), edits));
  }
  const Extent last = append_frame(file, trace::pack(directory));
  return file.append(bytes_of(last)).append(trace::layout::magic);
}

void check_damage_shows(const Sample& sample, const std::string& file) try {
  trace::Reader reader(write_input("input", file));
  if (calls_of(reader) != sample.calls || pack(reader.definitions()) != pack(sample.reader.definitions()) ||
      pack(reader.summary()) != pack(sample.reader.summary())) {
    std::abort();
  }
} catch (const InputError&) {
  return;
}

}  // namespace
}  // namespace foresim::fuzz

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace foresim::fuzz;
  static const Sample sample;
  FuzzedDataProvider edits(data, size);
  if (edits.ConsumeBool()) {
    try_trace(write_input("input", with_true_checksums(sample, edits)), "fsim");
  } else {
    check_damage_shows(sample, edited(sample.bytes, edits));
  }
  return 0;
}
