#include "trace/writer.hpp"

#include <zstd.h>

#include <algorithm>
#include <deque>

#include "errors/input_error.hpp"
#include "errors/memory.hpp"
#include "trace/call_codec.hpp"
#include "trace/layout.hpp"
#include "trace/sections.hpp"

namespace foresim::trace {
namespace {

// Writer and reader each hold one stretch a rank, so stretches shrink as ranks grow.
std::size_t stretch_size_for(Rank ranks) {
  return std::clamp<std::size_t>((std::size_t{32} << 20U) / std::max(ranks, 1), 512, 16 << 10U);
}

// A cursor may have to unpack a whole block for one stretch, so a block holds only so many.
std::size_t block_size_for(std::size_t stretch_size) {
  return std::min<std::size_t>(16 * stretch_size, 128 << 10U);
}

}  // namespace

class Writer::State {
 public:
  State(StagedFile& file, const Definitions& definitions)
      : file_(file),
        definitions_(definitions),
        stretch_size_(stretch_size_for(definitions.ranks)),
        open_(definitions.ranks),
        stretch_counts_(definitions.ranks) {
    ZSTD_CCtx_setParameter(compressor_.get(), ZSTD_c_checksumFlag, 1);
    write(layout::magic);
    const bool is_grown = definitions.provenance == Provenance::grown;
    write(layout::bytes_of(is_grown ? layout::version : layout::first_version));
  }

  void append(Rank rank, const Call& call) {
    if (call.end() > max_time) throw InputError("the run is longer than the 20 days that a trace can hold");
    // On fast enough nodes such a run is short, but no reader would take it back.
    if (std::max({call.work, call.sleep, call.core_wait, call.inner_work}) > max_time) {
      throw InputError(
          "rank {} works for more than 20 days, or 1.7e15 flops, between two calls, which a trace cannot "
          "hold; simulate it without -o",
          rank);
    }
    OpenStretch& open = open_[rank];
    if (open.codec.next_call == 0) open.codec = {.rank = rank, .previous_end = definitions_.beginning(call)};
    if (open.bytes.empty()) {
      open.first_call = open.codec.next_call;
      open.begin = open.codec.previous_end;
      open.split = {};
      open.codec.previous_request = no_request;
    }
    open.split += split_time(call, definitions_.kind_of(call), open.codec.previous_end);
    encode(call, definitions_.resolution, open.codec, open.bytes);
    // Closing a little early keeps the buffer from doubling for the last call.
    if (open.bytes.size() >= stretch_size_ - stretch_size_ / 8) close_stretch(rank);
  }

  void finish(const Summary& summary) {
    for (Rank rank = 0; rank < definitions_.ranks; ++rank) {
      if (!open_[rank].bytes.empty()) close_stretch(rank);
    }
    if (!block_.empty()) write_block();
    Directory directory{
        {layout::SectionId::definitions, write_frame(pack(definitions_))},
        {layout::SectionId::summary, write_frame(pack(summary))},
        {layout::SectionId::stretch_counts, write_frame(pack(stretch_counts_))},
        {layout::SectionId::index, write_index()},
    };
    if (!summary.network.description.empty())
      directory.push_back({layout::SectionId::network, write_frame(pack(summary.network))});
    if (!summary.early_end.ranks.empty())
      directory.push_back({layout::SectionId::early_end, write_frame(pack(summary.early_end))});
    directory.push_back({layout::SectionId::digest, {file_.size(), sizeof(std::uint64_t)}});
    write(layout::bytes_of(digest_.value()));
    write(layout::bytes_of(write_frame(pack(directory))));
    write(layout::magic);
    file_.commit();
  }

 private:
  struct OpenStretch {
    CodecState codec;
    std::uint64_t first_call = 0;
    Duration begin{};
    TimeSplit split;
    std::string bytes;
  };

  struct RankEntry {
    Rank rank;
    layout::IndexEntry entry;
  };

  void write(std::string_view bytes) {
    digest_.add(bytes);
    file_.write(bytes);
  }

  void close_stretch(Rank rank) {
    OpenStretch& open = open_[rank];
    index_.push_back({rank,
                      {.offset_in_block = static_cast<std::uint32_t>(block_.size()),
                       .first_call = open.first_call,
                       .begin = open.begin,
                       .split = open.split,
                       .length = static_cast<std::uint32_t>(open.bytes.size())}});
    ++stretch_counts_[rank];
    block_ += open.bytes;
    open.bytes.clear();
    if (block_.size() >= block_size_for(stretch_size_)) write_block();
  }

  void write_block() {
    const layout::Extent extent = write_frame(block_);
    for (; placed_entries_ < index_.size(); ++placed_entries_) {
      index_[placed_entries_].entry.block_offset = extent.offset;
      index_[placed_entries_].entry.block_length = static_cast<std::uint32_t>(extent.length);
    }
    block_.clear();
  }

  layout::Extent write_frame(std::string_view content) {
    if (content.size() > layout::max_unpacked_size) {
      throw InputError("one call, or the trace's definitions, take more than the 1 GiB that a trace allows");
    }
    frame_.resize(ZSTD_compressBound(content.size()));
    const std::size_t length =
        ZSTD_compress2(compressor_.get(), frame_.data(), frame_.size(), content.data(), content.size());
    if (ZSTD_isError(length)) throw std::runtime_error(ZSTD_getErrorName(length));
    const layout::Extent extent{file_.size(), length};
    write({frame_.data(), length});
    return extent;
  }

  layout::Extent write_index() {
    std::ranges::sort(index_, {}, [](const RankEntry& e) { return std::pair{e.rank, e.entry.first_call}; });
    const std::uint64_t offset = file_.size();
    std::uint64_t place = 0;
    for (RankEntry& item : index_) {
      item.entry.checksum = item.entry.expected_checksum(place++);
      write(layout::bytes_of(item.entry));
    }
    return {offset, file_.size() - offset};
  }

  StagedFile& file_;
  const Definitions& definitions_;
  std::size_t stretch_size_;
  std::vector<OpenStretch> open_;
  StretchCounts stretch_counts_;
  std::deque<RankEntry> index_;
  std::size_t placed_entries_ = 0;
  layout::Digest digest_;
  std::string block_;
  std::string frame_;
  std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> compressor_{ZSTD_createCCtx(), ZSTD_freeCCtx};
};

Writer::Writer(StagedFile& file, const Definitions& definitions) {
  // With the linker or the replay that feeds it.
  constexpr std::uint64_t least_bytes_a_rank = 1024;
  require_memory(least_bytes_a_rank * definitions.ranks,
                 fmt::format("writing a trace of {} ranks", definitions.ranks));
  state_ = std::make_unique<State>(file, definitions);
}

Writer::~Writer() = default;

void Writer::append(Rank rank, const Call& call) { state_->append(rank, call); }

void Writer::finish(const Summary& summary) { state_->finish(summary); }

}  // namespace foresim::trace
