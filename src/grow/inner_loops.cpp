#include "grow/inner_loops.hpp"

#include <algorithm>
#include <map>

namespace foresim::grow {
namespace {

enum class Use : std::uint8_t { free, steady, taken };

class Finder {
 public:
  Finder(const Example& example, std::span<const std::uint64_t> changing)
      : example_(example), recording_(example.recording) {
    for (Rank rank = 0; rank < recording_.size(); ++rank) {
      const RankCalls& own = recording_.ranks[rank];
      std::vector<Use>& uses = uses_.emplace_back(own.size(), Use::free);
      std::map<std::uint64_t, std::pair<Rank, Index>> first_peers;
      for (End end{rank, 0}; end.note < own.notes.size(); ++end.note) {
        const Note& note = own.notes[end.note];
        const std::optional<std::uint64_t> name = counted_name(example, end);
        const trace::Operation& operation = recording_.operation(end);
        if (operation.on_file() || (name && !std::ranges::binary_search(changing, *name)))
          uses[note.call] = Use::steady;
        if (!name || uses[note.call] == Use::steady || note.about != end.note ||
            (note.exchange != no_index && !note.outward))
          continue;
        // A turn may have messages to several peers.
        const std::pair<Rank, Index> peer{note.outward ? operation.peer : 0, note.slot};
        if (first_peers.try_emplace(*name, peer).first->second != peer) continue;
        Anchors& anchors = anchors_[*name];
        anchors.calls.resize(recording_.size());
        anchors.calls[rank].push_back(note.call);
        anchors.are_collectives = !note.outward;
      }
    }
  }

  std::vector<InnerLoop> loops() {
    std::vector<std::pair<std::uint64_t, Anchors*>> order;
    for (auto& [name, anchors] : anchors_) order.emplace_back(name, &anchors);
    // Collectives cut all ranks alike.
    std::ranges::stable_sort(order, std::greater{}, [](const auto& each) {
      return std::pair{each.second->are_collectives, usual_count(*each.second)};
    });
    std::vector<InnerLoop> found;
    for (const auto& [name, anchors] : order) {
      const std::size_t count = usual_count(*anchors);
      for (std::vector<Index>& calls : anchors->calls) {
        if (calls.size() != count) calls.clear();
      }
      if (is_mostly_taken(*anchors)) continue;
      InnerLoop loop{name, Cuts(recording_, std::move(anchors->calls), count)};
      for (const std::size_t turn : usual_turns(loop.cuts)) {
        if (take(loop.cuts, turn)) loop.plain_turns.push_back(turn);
      }
      if (!loop.plain_turns.empty()) found.push_back(std::move(loop));
    }
    return found;
  }

 private:
  struct Anchors {
    std::vector<std::vector<Index>> calls;  // by rank
    bool are_collectives = false;
  };

  static std::size_t usual_count(const Anchors& anchors) {
    std::map<std::size_t, int> ranks;
    for (const std::vector<Index>& calls : anchors.calls) ranks[calls.size()] += calls.empty() ? 0 : 1;
    return std::ranges::max_element(ranks, {}, [](const auto& each) { return each.second; })->first;
  }

  bool is_mostly_taken(const Anchors& anchors) const {
    const auto calls = std::ranges::find_if_not(anchors.calls, &std::vector<Index>::empty);
    const std::vector<Use>& uses = uses_[calls - anchors.calls.begin()];
    return 3 * std::ranges::count_if(*calls, [&](Index call) { return uses[call] == Use::taken; }) >
           std::ssize(*calls);
  }

  // The first turn of a loop begins with the work that leads up to it, which may be far more.
  std::vector<std::size_t> usual_turns(const Cuts& cuts) const {
    std::vector<Duration> loads(cuts.count() - 1);
    for (Rank rank = 0; rank < recording_.size(); ++rank) {
      for (std::size_t turn = 0; turn < loads.size(); ++turn) {
        for (Index call = cuts.at(turn, rank); call < cuts.at(turn + 1, rank); ++call)
          loads[turn] +=
              (recording_.ranks[rank].calls[call].work + recording_.ranks[rank].calls[call].sleep) /
              recording_.size();
      }
    }
    std::vector<Duration> sorted = loads;
    std::ranges::sort(sorted);
    std::vector<std::size_t> turns;
    for (std::size_t turn = 0; turn < loads.size(); ++turn) {
      if (loads[turn] <= 2 * sorted[3 * (sorted.size() - 1) / 4] + std::chrono::microseconds{1})
        turns.push_back(turn);
    }
    return turns;
  }

  bool take(const Cuts& cuts, std::size_t turn) {
    if (!cuts.are_alike(turn, turn + 1)) return false;
    const auto calls_of = [&](Rank rank) {
      return std::span(uses_[rank])
          .subspan(cuts.at(turn, rank), cuts.at(turn + 1, rank) - cuts.at(turn, rank));
    };
    for (Rank rank = 0; rank < recording_.size(); ++rank) {
      const std::span<const Use> uses = calls_of(rank);
      if (uses.empty()) continue;
      const Cuts& steps = example_.steps;
      if (std::ranges::count(uses, Use::free) != std::ssize(uses) ||
          steps.passed_by(rank, cuts.at(turn, rank)) != steps.passed_by(rank, cuts.at(turn + 1, rank) - 1))
        return false;
    }
    for (Rank rank = 0; rank < recording_.size(); ++rank) std::ranges::fill(calls_of(rank), Use::taken);
    return true;
  }

  const Example& example_;
  const Recording& recording_;
  std::vector<std::vector<Use>> uses_;  // by rank and call
  std::map<std::uint64_t, Anchors> anchors_;
};

}  // namespace

std::vector<InnerLoop> find_inner_loops(const Example& example, std::span<const std::uint64_t> changing) {
  return changing.empty() ? std::vector<InnerLoop>{} : Finder(example, changing).loops();
}

}  // namespace foresim::grow
