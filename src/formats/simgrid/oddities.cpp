#include "formats/simgrid/oddities.hpp"

#include <fmt/core.h>

#include "formats/notes.hpp"

namespace foresim::formats::simgrid {
namespace {

const char* describe(Oddity oddity) {
  switch (oddity) {
    case Oddity::derived_type:
      return "a derived datatype's size is not in the trace, so its elements count as one byte each";
    case Oddity::unnamed_source:
      return "a receive from -333 is taken as from MPI_ANY_SOURCE, though SimGrid writes MPI_PROC_NULL alike";
    case Oddity::test_outcome: return "a test does not say whether it succeeded, so it waits for nothing";
    case Oddity::unnamed_requests:
      return "waitAny, testany, testsome and testall do not name their requests, so they wait for nothing";
    case Oddity::wait_without_request: return "a wait names no pending request, so it waits for nothing";
    case Oddity::never_waited: return "a rank ends with pending requests, and is made to wait for them";
    case Oddity::lost_block_size:
      return "a reducescatter moves nothing; SimGrid writes MPI_Reduce_scatter_block without its size";
    case Oddity::location: return "a call's location is dropped";
    case Oddity::no_finalize: return "a rank ends without finalize, so its file may be cut short";
  }
  return "";
}

}  // namespace

Oddities::Oddities(std::vector<std::string>& warnings, trace::Rank ranks)
    : warnings_(warnings), ranks_(ranks) {}

void Oddities::count(Oddity oddity, trace::Rank rank, const std::string& path, std::uint64_t line) {
  Seen& seen = seen_.at(static_cast<std::size_t>(oddity));
  if (seen.count == 0) {
    seen.warning = warnings_.size();
    seen.first_place = fmt::format("{}:{}", path, line);
    seen.last_line_by_rank.resize(ranks_);
    warnings_.emplace_back();
  } else if (line <= seen.last_line_by_rank[rank]) {
    return;
  }
  seen.last_line_by_rank[rank] = line;
  warnings_[seen.warning] = counted(describe(oddity), ++seen.count, seen.first_place);
}

}  // namespace foresim::formats::simgrid
