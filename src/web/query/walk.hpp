// Reading a run's calls as the timeline sees them.
#pragma once

#include <sys/resource.h>
#include <unistd.h>

#include <functional>
#include <utility>

#include "trace/stretch_reader.hpp"
#include "web/query/indexed_run.hpp"

namespace foresim::web {

struct CallId {
  trace::Rank rank = 0;
  std::uint64_t index = 0;

  bool operator==(const CallId&) const = default;
};

// From the start of the call that sent it to the end of the call that received it.
struct Message {
  CallId sender;
  CallId receiver;
  Interval time;
};

// Goes over the calls of one stretch at a time.
class Walk {
 public:
  explicit Walk(const IndexedRun& run) : run_(run), reader_(run.trace()) {}

  void open(StretchId stretch) {
    const trace::StretchPlace& place = run_.place(stretch);
    reader_.open(place);
    stretch_ = stretch;
    id_ = {place.rank, place.first_call - 1};
    end_ = place.begin;
  }

  bool next() {
    if (!reader_.next(call_)) return false;
    ++id_.index;
    begin_ = std::exchange(end_, call_.end());
    return true;
  }

  // Goes on into the rank's next stretch.
  bool next_of_rank() {
    while (!next()) {
      if (stretch_ + 1 == run_.of_rank(id_.rank).end) return false;
      open(stretch_ + 1);
    }
    return true;
  }

  StretchId stretch() const { return stretch_; }
  CallId id() const { return id_; }
  const trace::Call& call() const { return call_; }
  double begin() const { return run_.time(begin_); }  // of the gap before the call
  double start() const { return run_.time(call_.start); }
  double end() const { return run_.time(end_); }
  Pieces pieces() const {
    return pieces_of(call_, run_.definitions().kind_of(call_), begin_, run_.run_end());
  }

  // Calls `visit(place, activity, time)` for each of the pieces that take time.
  template <typename Visit>
  void visit_pieces(Visit visit) const {
    if (begin_ == end_) return;
    const Pieces all = pieces();
    Duration time = std::min(begin_, call_.start);
    for (std::size_t place = 0; place < all.size(); ++place) {
      if (all[place].length == Duration::zero()) continue;
      visit(place, all[place].activity, Interval{run_.time(time), run_.time(time + all[place].length)});
      time += all[place].length;
    }
  }

  // Of an operation of this call that receives one.
  Message message(const trace::Operation& operation) const {
    return {{operation.peer, operation.sent.call}, id_, {run_.time(operation.sent.start), end()}};
  }

 private:
  const IndexedRun& run_;
  trace::StretchReader reader_;
  StretchId stretch_ = 0;
  CallId id_;
  trace::Call call_;
  Duration begin_{};
  Duration end_{};
};

// Thrown out of an answer that nobody waits for any more.
class Abandoned : public std::exception {};

// A quick answer may be rough. A full one takes as long as it needs, while it is wanted.
struct Effort {
  bool full = true;
  std::function<bool()> wanted = [] { return true; };

  void check() const {
    if (!wanted()) throw Abandoned();
  }
};

// For a thread that works in the background.
inline void yield_to_queries() { setpriority(PRIO_PROCESS, gettid(), 19); }

// The IndexedRun::cost that a quick answer can afford.
inline constexpr double quick_cost = 8e6;

// Whether even a quick answer can read all of it.
inline bool is_small(const IndexedRun& run) {
  return static_cast<double>(run.unpacked_bytes()) <= quick_cost / 2;
}

// Calls `visit(walk)` for each call of these stretches whose gap begins by `until`.
template <typename Visit>
void scan(const IndexedRun& run, std::vector<StretchId> stretches, double until, const Effort& effort,
          Visit visit) {
  run.sort_by_block(stretches);
  Walk walk(run);
  for (const StretchId stretch : stretches) {
    effort.check();
    for (walk.open(stretch); walk.next() && walk.begin() <= until;) visit(std::as_const(walk));
  }
}

}  // namespace foresim::web
