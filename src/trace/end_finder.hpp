// Finds where the ranks of an incomplete run were. It counts the sends and receives of each channel and the
// collectives of each communicator, so a rank is said to wait only for what its partner has not begun.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <map>
#include <set>
#include <tuple>

#include "trace/early_end.hpp"
#include "trace/stream.hpp"

namespace foresim::trace {

class EndFinder final : public Sink {
 public:
  explicit EndFinder(const Definitions& definitions) : definitions_(definitions), ranks_(definitions.ranks) {}

  void append(Rank rank, const Call& call) override;
  EarlyEnd result() const;

 private:
  using ChannelKey = std::tuple<CommunicatorId, Rank, Rank, std::int32_t>;  // sender, receiver, tag

  struct Begun {
    Operation operation;
    std::uint64_t collectives = 0;  // of its rank on that communicator, with this one
  };

  struct RankSoFar {
    std::uint64_t calls = 0;
    Call last;
    std::vector<Begun> blocking;  // of the last call
    absl::flat_hash_map<RequestId, Begun> open;
    bool stopped = false;
  };

  struct Absentees {
    std::vector<Rank> first;
    std::uint64_t count = 0;
  };
  using KnownAbsentees = std::map<std::pair<CommunicatorId, std::uint64_t>, Absentees>;

  // The partners that some operations lack.
  struct Missing {
    std::set<Rank> senders;
    std::set<Rank> receivers;
    const Absentees* absent = nullptr;  // from the first collective that has any
  };

  void count(const ChannelKey& channel, std::int64_t sends);
  void begin(Rank rank, const Operation& operation);
  void complete(Rank rank, const Operation& operation);
  std::int64_t surplus(const ChannelKey& channel) const;
  const Absentees& absent_from(const Begun& collective, KnownAbsentees& known) const;
  std::vector<Begun> asked_in_last_call(Rank rank) const;
  // Returns false if it lacks none.
  bool add_missing(Rank rank, const Begun& begun, KnownAbsentees& known, Missing& missing) const;
  // Returns whether the rank is certain to wait for those.
  bool find_awaited(Rank rank, LastPlace& place, KnownAbsentees& known) const;

  const Definitions& definitions_;
  std::vector<RankSoFar> ranks_;
  absl::flat_hash_map<ChannelKey, std::int64_t> surplus_;  // sends less receives, unless that is 0
  absl::flat_hash_map<std::pair<CommunicatorId, Rank>, std::uint64_t> collectives_;
};

// Reads all of it.
EarlyEnd find_early_end(Source& source);

}  // namespace foresim::trace
