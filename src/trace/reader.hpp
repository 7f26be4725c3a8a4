// Reads a .fsim file through one descriptor. Opening checks everything but the calls, whose blocks are
// checked as cursors reach them; damage of either kind throws InputError.
#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <vector>

#include "trace/stream.hpp"
#include "trace/summary.hpp"

namespace foresim::trace {

// A run of one rank's calls that can be decoded alone, with its summary for zooming.
struct Stretch {
  std::uint64_t first_call = 0;
  Duration begin{};  // where the previous stretch ends; for the first, where the rank begins
  TimeSplit split;   // adds up to its length
};

// All that it takes to read one stretch: see StretchReader.
struct StretchPlace {
  std::uint64_t block_offset = 0;
  std::uint64_t first_call = 0;
  Duration begin{};
  std::uint32_t block_length = 0;
  std::uint32_t offset_in_block = 0;
  std::uint32_t length = 0;
  Rank rank = 0;
};

using IndexVisitor = std::function<void(const StretchPlace&, const TimeSplit&)>;

class StoredFile;

class Reader final : public Source {
 public:
  explicit Reader(const std::filesystem::path& path);
  ~Reader() override;

  const Definitions& definitions() const override;
  const Summary& summary() const;

  std::unique_ptr<Cursor> open(Rank rank) override;
  bool serves_threads() const override { return true; }

  std::vector<Stretch> stretches(Rank rank) const;
  // A cursor at the first call of one of the rank's stretches, which goes on to the rank's end.
  std::unique_ptr<Cursor> open_at(Rank rank, std::size_t stretch);

  std::uint64_t stretch_count() const;
  void visit_index(const IndexVisitor& visit) const;  // by rank and then by time
  const StoredFile& file() const;

  // Reads every block, to find damage that opening does not.
  void verify();

 private:
  class State;
  class FileCursor;
  std::unique_ptr<State> state_;
};

}  // namespace foresim::trace
