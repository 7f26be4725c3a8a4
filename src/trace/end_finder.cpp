#include "trace/end_finder.hpp"

#include <algorithm>
#include <set>

#include "trace/names.hpp"
#include "trace/summary.hpp"

namespace foresim::trace {
namespace {

bool names_its_channel(const Operation& operation) { return operation.peer >= 0 && operation.tag != any_tag; }

LastPlace::State state_after(const Call& last, Kind kind) {
  if (kind == Kind::finalize) return LastPlace::State::finalizing;
  if (!last.unfinished) return LastPlace::State::after_call;
  return last.count > 1 && is_empty_poll(last, kind) ? LastPlace::State::polling : LastPlace::State::in_call;
}

}  // namespace

void EndFinder::append(Rank rank, const Call& call) {
  RankSoFar& state = ranks_[rank];
  if (state.stopped) return;
  ++state.calls;
  state.last = call;
  state.stopped = call.unfinished || definitions_.kind_of(call) == Kind::finalize;
  state.blocking.clear();
  for (const Operation& operation : call.operations) {
    if (operation.action == Action::complete) {
      if (!call.unfinished) complete(rank, operation);
    } else if (!operation.has(Flag::cancelled)) {
      begin(rank, operation);
    }
  }
}

void EndFinder::count(const ChannelKey& channel, std::int64_t sends) {
  if ((surplus_[channel] += sends) == 0) surplus_.erase(channel);
}

void EndFinder::begin(Rank rank, const Operation& operation) {
  Begun begun{operation};
  if (operation.action == Action::collective) {
    begun.collectives = ++collectives_[{operation.communicator, rank}];
  } else if (operation.action == Action::send && operation.peer >= 0) {
    count({operation.communicator, rank, operation.peer, operation.tag}, 1);
  } else if (operation.action == Action::receive && names_its_channel(operation)) {
    count({operation.communicator, operation.peer, rank, operation.tag}, -1);
  } else if ((operation.action != Action::receive && operation.action != Action::probe) ||
             operation.peer == no_rank) {
    return;
  }
  if (operation.request == no_request) {
    ranks_[rank].blocking.push_back(begun);
  } else {
    ranks_[rank].open[operation.request] = begun;
  }
}

void EndFinder::complete(Rank rank, const Operation& operation) {
  const auto ended = ranks_[rank].open.extract(operation.request);
  if (!ended) return;
  // Some formats tell a wildcard's match only here.
  const Operation& posted = ended.mapped().operation;
  if (posted.action == Action::receive && !names_its_channel(posted) && operation.has(Flag::received))
    count({posted.communicator, operation.peer, rank, operation.tag}, -1);
}

std::int64_t EndFinder::surplus(const ChannelKey& channel) const {
  const auto found = surplus_.find(channel);
  return found == surplus_.end() ? 0 : found->second;
}

const EndFinder::Absentees& EndFinder::absent_from(const Begun& collective, KnownAbsentees& known) const {
  const CommunicatorId id = collective.operation.communicator;
  const auto [found, added] = known.try_emplace({id, collective.collectives});
  Absentees& absent = found->second;
  const Communicator& communicator = definitions_.communicators[id];
  for (std::size_t place = 0; added && place < definitions_.size_of(communicator); ++place) {
    const Rank member = communicator.members.empty() ? static_cast<Rank>(place) : communicator.members[place];
    const auto joined = collectives_.find(std::pair{id, member});
    if (joined != collectives_.end() && joined->second >= collective.collectives) continue;
    if (++absent.count <= LastPlace::most_awaited) absent.first.push_back(member);
  }
  if (added) std::ranges::sort(absent.first);
  return absent;
}

bool EndFinder::find_awaited(Rank rank, LastPlace& place, KnownAbsentees& known) const {
  const RankSoFar& state = ranks_[rank];
  std::vector<Begun> asked = state.blocking;
  for (const Operation& operation : state.last.operations) {
    if (const auto open = state.open.find(operation.request); open != state.open.end())
      asked.push_back(open->second);
  }
  if (definitions_.kind_of(state.last) == Kind::wait) {
    // A wait is recorded with its requests only when it returns.
    if (state.last.operations.empty()) {
      for (const auto& [request, begun] : state.open) asked.push_back(begun);
      std::ranges::sort(asked, {}, [](const Begun& begun) { return begun.operation.request; });
    }
    place.awaits_any = !definitions_.functions[state.last.function].name.ends_with("all");
  }

  std::set<Rank> senders;
  std::set<Rank> receivers;
  const Absentees* absent = nullptr;
  std::size_t met = 0;
  for (const Begun& begun : asked) {
    const Operation& operation = begun.operation;
    if (operation.action == Action::collective) {
      const Absentees& missing = absent_from(begun, known);
      if (missing.count == 0) ++met;
      if (missing.count > 0 && absent == nullptr) absent = &missing;
    } else if (operation.action == Action::send) {
      const bool received = surplus({operation.communicator, rank, operation.peer, operation.tag}) <= 0;
      if (received) ++met;
      if (!received) receivers.insert(operation.peer);
    } else {
      // A probe takes no message.
      const bool sent = names_its_channel(operation) &&
                        surplus({operation.communicator, operation.peer, rank, operation.tag}) >=
                            (operation.action == Action::probe ? 1 : 0);
      if (sent) ++met;
      if (!sent) senders.insert(operation.peer);
    }
  }

  // A short send needs no receive, so a missing message is the likelier cause.
  if (const std::set<Rank>& peers = senders.empty() ? receivers : senders;
      !senders.empty() || (!receivers.empty() && absent == nullptr)) {
    place.awaits = senders.empty() ? LastPlace::Awaits::receive : LastPlace::Awaits::send;
    if (!peers.contains(any_rank)) place.awaited.assign(peers.begin(), peers.end());
    place.awaited_count = place.awaited.size();
    place.awaited.resize(std::min(place.awaited.size(), LastPlace::most_awaited));
  } else if (absent != nullptr) {
    place.awaits = LastPlace::Awaits::collective;
    place.awaited = absent->first;
    place.awaited_count = absent->count;
  }
  const bool may_go_on = place.state == LastPlace::State::polling || (place.awaits_any && met > 0);
  if (place.awaits == LastPlace::Awaits::collective) place.awaits_any = false;
  return place.awaits != LastPlace::Awaits::nothing && !may_go_on;
}

EarlyEnd EndFinder::result() const {
  EarlyEnd end{.ranks = std::vector<LastPlace>(ranks_.size())};
  KnownAbsentees known;
  std::size_t stuck = 0;
  std::size_t done = 0;
  for (Rank rank = 0; rank < definitions_.ranks; ++rank) {
    if (ranks_[rank].calls == 0) continue;
    const Call& last = ranks_[rank].last;
    LastPlace& place = end.ranks[rank];
    place.state = state_after(last, definitions_.kind_of(last));
    place.call = ranks_[rank].calls - 1;
    place.where = describe(Call{.function = last.function, .site = last.site}, definitions_);
    place.since = place.state == LastPlace::State::after_call ? last.end() : last.start;
    if (place.state == LastPlace::State::finalizing) {
      ++done;
    } else if (last.unfinished && find_awaited(rank, place, known)) {
      ++stuck;
    }
  }
  end.deadlock = stuck > 0 && stuck + done == ranks_.size();
  return end;
}

EarlyEnd find_early_end(Source& source) {
  EndFinder finder(source.definitions());
  Call call;
  for (Rank rank = 0; rank < source.definitions().ranks; ++rank) {
    for (const auto cursor = source.open(rank); cursor->next(call);) finder.append(rank, call);
  }
  return finder.result();
}

}  // namespace foresim::trace
