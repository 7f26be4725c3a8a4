// One rank's events as the trace's calls, which do not overlap.
//
// A call during which another thread computed, or entered or left a call, is cut in two: the first piece
// posts its operations with requests and takes no time, and the second, with a count of 0, completes them.
// A call that runs a callback of the program's is cut likewise, around what the callback computes and calls.
//
// A receive is given its outcome where it was posted. Most end within a few calls, which the cursor reads
// ahead; the outcomes of the others are kept by the first reading of the part, for the later ones.
#pragma once

#include "collect/clock_line.hpp"
#include "collect/event_reader.hpp"
#include "collect/work/true_work.hpp"
#include "trace/stream.hpp"

namespace foresim::collect {

struct Match {
  trace::Rank peer = trace::any_rank;
  std::int32_t tag = trace::any_tag;
  Bytes bytes;
  bool cancelled = false;

  bool operator==(const Match&) const = default;
};

// A part, and what has been learnt about it.
struct RankRecording {
  std::unique_ptr<Part> part;
  Numbering numbering;
  absl::flat_hash_map<trace::RequestId, Match> late_matches;
  std::string damage;  // what ended the reading early

  ClockLine clock;
  Duration run_end{};  // how long a call that never returned is taken to have lasted
};

class PartCursor final : public trace::Cursor {
 public:
  PartCursor(RankRecording& rank, Catalogue& catalogue, TrueWork& true_work);

  bool next(trace::Call& call) override;

 private:
  struct Posted {
    trace::RequestId id = trace::no_request;
    std::uint64_t call = 0;
    std::size_t operation = 0;
    Match match;
  };

  // What is left of a call after its first piece.
  struct Remainder {
    trace::Call call;
    std::vector<trace::Operation> posts;
  };

  void read_event();
  void enter();
  void leave();
  void suspend();
  void resume();
  void start_after_gap();
  void reopen(Remainder remainder);
  void make_own_call_open();
  void take_samples();
  void cut_open_call();
  void end_stream();

  void emit(trace::Call& call);
  bool resolve(trace::Operation& operation, std::size_t place);
  void set_match(Posted& posted, const Match& match);

  RankRecording& rank_;
  Catalogue& catalogue_;
  const trace::Definitions& definitions_;
  EventReader reader_;
  Event event_;
  TrueWork::Reader true_work_;
  bool ended_ = false;

  Duration previous_end_;
  Duration taken_from_call_{};                // the last one, which its crowded host had slowed
  trace::Call open_call_;                     // entered, with no event since
  std::vector<trace::Operation> open_posts_;  // of its earlier pieces
  std::vector<std::uint32_t> samples_;        // of its work
  bool is_open_ = false;
  std::map<std::uint32_t, Remainder> remainders_;  // by thread
  std::map<std::uint32_t, std::vector<Remainder>> suspended_;
  trace::RequestId latest_cut_request_;

  absl::flat_hash_map<trace::RequestId, Posted> posted_;  // by the part's request
  trace::RequestId latest_request_ = trace::no_request;
  std::vector<trace::Call> ahead_;  // a ring
  std::uint64_t emitted_ = 0;
  std::uint64_t delivered_ = 0;
};

}  // namespace foresim::collect
