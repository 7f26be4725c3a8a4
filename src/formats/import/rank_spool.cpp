#include "formats/import/rank_spool.hpp"

#include <algorithm>

namespace foresim::formats {

std::uint64_t RankSpool::size(std::size_t rank) const {
  return rank < streams_.size() ? streams_[rank].spilled + streams_[rank].held.size() : 0;
}

void RankSpool::append(std::size_t rank, std::string_view bytes) {
  if (rank >= streams_.size()) streams_.resize(rank + 1);
  streams_[rank].held += bytes;
  held_ += bytes.size();
  if (held_ > std::max(std::size_t{512} << 10U, 512 * streams_.size())) spill();
}

void RankSpool::spill() {
  for (Stream& stream : streams_) {
    if (stream.held.empty()) continue;
    stream.runs.push_back({.begin = stream.spilled, .in_file = file_.append(stream.held)});
    stream.spilled += stream.held.size();
    std::string().swap(stream.held);
  }
  held_ = 0;
}

void RankSpool::overwrite(std::size_t rank, std::uint64_t offset, std::string_view bytes) {
  Stream& stream = streams_[rank];
  if (offset >= stream.spilled) {
    bytes.copy(stream.held.data() + (offset - stream.spilled), bytes.size());
    return;
  }
  const Run& run = *(std::ranges::upper_bound(stream.runs, offset, {}, &Run::begin) - 1);
  file_.write(run.in_file + offset - run.begin, bytes);
}

std::size_t RankSpool::read(std::size_t rank, std::uint64_t offset, std::span<char> bytes) const {
  if (offset >= size(rank)) return 0;
  const Stream& stream = streams_[rank];
  std::size_t done = 0;
  while (offset < stream.spilled && done < bytes.size()) {
    const auto next = std::ranges::upper_bound(stream.runs, offset, {}, &Run::begin);
    const std::uint64_t end = next == stream.runs.end() ? stream.spilled : next->begin;
    const std::size_t count = std::min<std::uint64_t>(bytes.size() - done, end - offset);
    file_.read(next[-1].in_file + offset - next[-1].begin, bytes.subspan(done, count));
    done += count;
    offset += count;
  }
  if (done == bytes.size()) return done;
  return done + stream.held.copy(bytes.data() + done, bytes.size() - done, offset - stream.spilled);
}

}  // namespace foresim::formats
