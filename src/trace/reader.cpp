#include "trace/reader.hpp"

#include <absl/container/flat_hash_set.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <map>
#include <mutex>
#include <optional>
#include <thread>

#include "trace/block_cache.hpp"
#include "trace/call_codec.hpp"
#include "trace/end_finder.hpp"
#include "trace/grid.hpp"
#include "trace/layout.hpp"
#include "trace/names.hpp"
#include "trace/sections.hpp"
#include "trace/stored_file.hpp"

namespace foresim::trace {
namespace {

void check_call_tree(const Definitions& definitions) {
  for (std::size_t place = 0; place < definitions.frames.size(); ++place) {
    const Frame& frame = definitions.frames[place];
    require(frame.site <= definitions.sites.size() && frame.caller <= place, "a call path is out of range");
  }
  for (const Profile& profile : definitions.profiles) {
    require(!profile.empty(), "a profile has no samples");
    for (const Samples& samples : profile)
      require(samples.frame <= definitions.frames.size() && samples.count > 0, "a sample is out of range");
  }
}

void check_growth(const Definitions& definitions) {
  const Repeat& repeat = definitions.repeat;
  require(repeat.calls.empty() ? repeat.passes == 1 : std::ssize(repeat.calls) == definitions.ranks,
          "its repeated steps lack a rank");
  require(repeat.passes > 0 && repeat.passes <= max_steps && repeat.steps <= max_steps / repeat.passes,
          "its number of steps is out of range");
  for (const RepeatedCalls& calls : repeat.calls)
    require(calls.first <= calls.end, "its repeated steps end before they begin");
  for (const CallsAt& calls : definitions.approximated) {
    require(calls.function < definitions.functions.size() && calls.site <= definitions.sites.size(),
            "it approximates an unknown call");
  }
}

void check_definitions(Definitions& definitions) {
  check_growth(definitions);
  check_call_tree(definitions);
  const auto ranks = static_cast<std::size_t>(definitions.ranks);
  require(definitions.ranks > 0 && definitions.ranks <= max_ranks, "its number of ranks is out of range");
  require(definitions.resolution > Duration::zero(), "its clock has no resolution");
  require(definitions.score >= 0 && definitions.score < 1e9, "its CPU score is out of range");
  for (const MemoryLevel& level : definitions.memory_levels) {
    require(level.cores > 0 && level.bandwidth.bytes_per_second() >= 1 && !level.bandwidth.unlimited(),
            "a level of its machine's memory is out of range");
  }
  require(!name_of(definitions.provenance).empty(), "it comes from nowhere");
  require(!definitions.communicators.empty() && definitions.communicators.front().members.empty(),
          "it has no world communicator");
  for (const Communicator& communicator : definitions.communicators) {
    require(communicator.first_group < definitions.size_of(communicator), "a communicator lacks a group");
    require(fits(communicator.grid, definitions.size_of(communicator)), "a grid does not fit its ranks");
    for (const Rank member : communicator.members) {
      require(member >= 0 && member < definitions.ranks, "a communicator holds an unknown rank");
    }
  }
  require(definitions.processes.empty() || definitions.processes.size() == ranks, "a rank has no process");
  for (const Process& process : definitions.processes) {
    require(process.host < std::max<std::size_t>(definitions.hosts.size(), 1), "a rank has an unknown host");
  }
  for (Function& function : definitions.functions) {
    if (name_of(function.kind).empty()) function.kind = Kind::other;  // from a later version
  }
}

void check_network(const NetworkMap& network, Rank ranks) {
  const std::uint64_t vertices = network.nodes + network.switches.size();
  for (const CableLoad& cable : network.cables) {
    require(cable.first < vertices && cable.second < vertices && cable.bytes_per_second > 0,
            "its network has an impossible link");
  }
  require(network.node_of_rank.empty() || std::ssize(network.node_of_rank) == ranks,
          "its network lacks a rank");
  for (const std::uint32_t node : network.node_of_rank) require(node < network.nodes, "a rank has no node");
  for (const UsedRoute& route : network.history.routes) {
    for (const std::uint32_t link : route.links)
      require(link / 2 < network.cables.size(), "a route has an unknown link");
  }
  for (const Burst& burst : network.history.bursts)
    require(burst.route < network.history.routes.size(), "its links' history has an unknown route");
}

constexpr std::uint64_t entry_size = sizeof(layout::IndexEntry);

}  // namespace

class Reader::State {
 public:
  const StoredFile file;
  Definitions definitions;
  Summary summary;

  explicit State(const std::filesystem::path& path) : file(path) {
    file.naming_damage([&] {
      check_header();
      read_sections();
    });
  }

  std::uint64_t first_entry(Rank rank) const { return first_entries_[rank]; }

  BlockCache& cache_of_this_thread() {
    const std::scoped_lock lock(mutex_);
    return caches_.try_emplace(std::this_thread::get_id(), file, index_, definitions.ranks).first->second;
  }

  void visit_index(const IndexVisitor& visit) const {
    constexpr std::uint64_t batch = 8192;
    const std::uint64_t count = first_entries_.back();
    std::string bytes;
    Rank rank = 0;
    for (std::uint64_t place = 0; place < count; ++place) {
      if (place % batch == 0)
        file.read({index_.offset + place * entry_size, std::min(batch, count - place) * entry_size}, bytes);
      while (place >= first_entries_[rank + 1]) ++rank;
      const layout::IndexEntry found = checked_entry(&bytes[place % batch * entry_size], place);
      visit({found.block_offset, found.first_call, found.begin, found.block_length, found.offset_in_block,
             found.length, rank},
            found.split);
    }
  }

  void check_digest() {
    const std::scoped_lock lock(mutex_);
    if (!unchecked_digest_) return;
    constexpr std::uint64_t batch = 256 << 10U;
    const std::uint64_t end = *unchecked_digest_;
    layout::Digest digest;
    for (std::uint64_t done = 0; done < end; done += batch)
      digest.add(read({done, std::min(batch, end - done)}));
    require(digest.value() == read_record<std::uint64_t>(end), "it fails its checksum");
    unchecked_digest_.reset();
  }

 private:
  void check_header() {
    if (file.size() < layout::header_size || read({0, layout::magic.size()}) != layout::magic) {
      throw InputError("{}: not a Foresim trace; name its format with --from", file.name());
    }
    const auto version = read_record<std::uint32_t>(layout::magic.size());
    if (version > layout::version) {
      throw InputError(
          "{}: the trace has format version {}, and this Foresim reads up to {}; upgrade Foresim",
          file.name(), version, layout::version);
    }
    require(version > 0, "it has no format version");
  }

  void read_sections() {
    const std::uint64_t last_magic = file.size() - layout::magic.size();
    require(read({last_magic, layout::magic.size()}) == layout::magic, "its end is missing");
    const auto directory =
        unpack<Directory>(read_frame(read_record<layout::Extent>(last_magic - sizeof(layout::Extent))));
    const auto section = [&](layout::SectionId id) {
      const auto found = std::ranges::find(directory, id, &layout::Section::id);
      require(found != directory.end(), "a section is missing");
      return found->extent;
    };
    definitions = unpack<Definitions>(read_frame(section(layout::SectionId::definitions)));
    check_definitions(definitions);
    summary = unpack<Summary>(read_frame(section(layout::SectionId::summary)));
    const auto network = std::ranges::find(directory, layout::SectionId::network, &layout::Section::id);
    if (network != directory.end()) summary.network = unpack<NetworkMap>(read_frame(network->extent));
    check_network(summary.network, definitions.ranks);
    if (const auto end = std::ranges::find(directory, layout::SectionId::early_end, &layout::Section::id);
        end != directory.end()) {
      summary.early_end = unpack<EarlyEnd>(read_frame(end->extent));
      require(std::ssize(summary.early_end.ranks) == definitions.ranks, "its ending lacks a rank");
    }
    unchecked_digest_ = section(layout::SectionId::digest).offset;

    index_ = section(layout::SectionId::index);
    const auto counts = unpack<StretchCounts>(read_frame(section(layout::SectionId::stretch_counts)));
    require(std::ssize(counts) == definitions.ranks, "its index lacks a rank");
    for (const std::uint64_t count : counts) {
      require(count <= file.size(), "its index is too short");
      first_entries_.push_back(first_entries_.back() + count);
    }
    require(first_entries_.back() * entry_size == index_.length, "its index is too short");
  }

  const std::string& read(layout::Extent extent) {
    file.read(extent, scratch_);
    return scratch_;
  }

  template <typename Record>
  Record read_record(std::uint64_t offset) {
    Record record;
    std::memcpy(static_cast<void*>(&record), read({offset, sizeof record}).data(), sizeof record);
    return record;
  }

  std::string read_frame(layout::Extent extent) {
    std::string content;
    frames_.read(extent, content);
    return content;
  }

  layout::Extent index_;
  std::optional<std::uint64_t> unchecked_digest_;  // its offset
  std::vector<std::uint64_t> first_entries_{0};
  std::mutex mutex_;
  std::map<std::thread::id, BlockCache> caches_;
  std::string scratch_;
  FrameReader frames_{file};
};

class Reader::FileCursor final : public Cursor {
 public:
  FileCursor(State& file, Rank rank, std::size_t stretch)
      : file_(file),
        cache_(file.cache_of_this_thread()),
        next_entry_(file.first_entry(rank) + stretch),
        codec_{.rank = rank} {}

  bool next(Call& call) override {
    return file_.file.naming_damage([&] {
      if (unread_.empty() && !load_stretch()) return false;
      decode(unread_, file_.definitions, codec_, call);
      return true;
    });
  }

 private:
  [[gnu::noinline]] bool load_stretch() {
    if (next_entry_ >= file_.first_entry(codec_.rank + 1)) return false;
    const layout::IndexEntry entry = cache_.entry(next_entry_++);
    const std::string_view bytes = cache_.take_stretch(entry);
    // Stretches differ by a few bytes, and growing for each would leave holes in the heap.
    const std::size_t step = std::bit_ceil(bytes.size() / 16);
    stretch_.reserve((bytes.size() / step + 1) * step);
    stretch_.assign(bytes.begin(), bytes.end());
    unread_ = {stretch_.data(), stretch_.size()};
    codec_ = {.rank = codec_.rank, .next_call = entry.first_call, .previous_end = entry.begin};
    return true;
  }

  const State& file_;
  BlockCache& cache_;
  std::uint64_t next_entry_;
  CodecState codec_;
  std::vector<char> stretch_;  // unlike a string, it grows to no more than it is given
  std::string_view unread_;
};

Reader::Reader(const std::filesystem::path& path) : state_(std::make_unique<State>(path)) {
  // The first release did not store it.
  if (Summary& summary = state_->summary; !summary.complete && summary.early_end.ranks.empty())
    summary.early_end = find_early_end(*this);
}

Reader::~Reader() = default;

const Definitions& Reader::definitions() const { return state_->definitions; }

const Summary& Reader::summary() const { return state_->summary; }

std::unique_ptr<Cursor> Reader::open(Rank rank) {
  state_->file.naming_damage([&] { state_->check_digest(); });
  return open_at(rank, 0);
}

std::unique_ptr<Cursor> Reader::open_at(Rank rank, std::size_t stretch) {
  return std::make_unique<FileCursor>(*state_, rank, stretch);
}

std::vector<Stretch> Reader::stretches(Rank rank) const {
  return state_->file.naming_damage([&] {
    std::vector<Stretch> found;
    BlockCache& cache = state_->cache_of_this_thread();
    for (auto place = state_->first_entry(rank); place < state_->first_entry(rank + 1); ++place) {
      const layout::IndexEntry entry = cache.entry(place);
      found.push_back({entry.first_call, entry.begin, entry.split});
    }
    return found;
  });
}

std::uint64_t Reader::stretch_count() const { return state_->first_entry(definitions().ranks); }

void Reader::visit_index(const IndexVisitor& visit) const {
  state_->file.naming_damage([&] { state_->visit_index(visit); });
}

const StoredFile& Reader::file() const { return state_->file; }

void Reader::verify() {
  state_->file.naming_damage([&] {
    state_->check_digest();
    // The index is by rank, so it comes to a block once for each rank in it.
    absl::flat_hash_set<std::uint64_t> checked_blocks;
    BlockCache& cache = state_->cache_of_this_thread();
    for (std::uint64_t place = 0; place < state_->first_entry(definitions().ranks); ++place) {
      const layout::IndexEntry entry = cache.entry(place);
      if (checked_blocks.insert(entry.block_offset).second) cache.take_stretch(entry);
    }
  });
}

}  // namespace foresim::trace
