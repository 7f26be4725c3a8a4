#include "grow/signatures.hpp"

#include "steps/hash.hpp"

namespace foresim::grow {
namespace {

// By call: how many steps, turns and collectives of all ranks have begun.
std::vector<Index> epochs_of(const Example& example, std::span<const InnerLoop> loops, Rank rank) {
  const RankCalls& own = example.recording.ranks[rank];
  const trace::Definitions& definitions = example.recording.definitions;
  std::vector<Index> epochs;
  std::size_t meetings = 0;
  for (Index call = 0; call < own.size(); ++call) {
    for (const trace::Operation& operation : own.calls[call].operations) {
      const bool meets_all =
          operation.action == trace::Action::collective &&
          static_cast<Rank>(definitions.size_of(definitions.communicators[operation.communicator])) ==
              definitions.ranks;
      meetings += meets_all ? 1 : 0;
    }
    std::uint64_t epoch = steps::hash_of(meetings, example.steps.passed_by(rank, call));
    for (const InnerLoop& loop : loops) epoch = steps::hash_of(epoch, loop.cuts.passed_by(rank, call));
    epochs.push_back(static_cast<Index>(epoch));
  }
  return epochs;
}

}  // namespace

Signatures::Signatures(const Example& example, std::span<const InnerLoop> loops) {
  const Recording& recording = example.recording;
  std::vector<std::vector<Index>> epochs;
  epochs.reserve(recording.size());
  for (Rank rank = 0; rank < recording.size(); ++rank) epochs.push_back(epochs_of(example, loops, rank));
  for (Index exchange = 0; exchange < recording.exchanges.size(); ++exchange) {
    for (const End end : recording.exchanges[exchange].ends) {
      const Note& note = recording.note(end);
      const std::optional<End> partner = recording.partner(end);
      if (!partner || partner->rank == end.rank) continue;
      const std::uint64_t message =
          steps::hash_of(note.tag, recording.operation(end).communicator, epochs[end.rank][note.call],
                         epochs[partner->rank][recording.note(*partner).call]);
      for (const Key& key :
           {key_of(exchange, end.rank, note.slot, true), key_of(exchange, partner->rank, note.slot, false)})
        hashes_[key] = steps::hash_of(hashes_[key], message) | 1U;
    }
  }
}

}  // namespace foresim::grow
