#include "trace/end_finder.hpp"

#include <algorithm>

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

std::vector<EndFinder::Begun> EndFinder::asked_in_last_call(Rank rank) const {
  const RankSoFar& state = ranks_[rank];
  std::vector<Begun> asked = state.blocking;
  for (const Operation& operation : state.last.operations) {
    if (const auto open = state.open.find(operation.request); open != state.open.end())
      asked.push_back(open->second);
  }
  // A wait is recorded with its requests only when it returns.
  if (definitions_.kind_of(state.last) == Kind::wait && state.last.operations.empty()) {
    for (const auto& [request, begun] : state.open) asked.push_back(begun);
    std::ranges::sort(asked, {}, [](const Begun& begun) { return begun.operation.request; });
  }
  return asked;
}

bool EndFinder::add_missing(Rank rank, const Begun& begun, KnownAbsentees& known, Missing& missing) const {
  const Operation& operation = begun.operation;
  if (operation.action == Action::collective) {
    const Absentees& absent = absent_from(begun, known);
    if (absent.count == 0) return false;
    if (missing.absent == nullptr) missing.absent = &absent;
  } else if (operation.action == Action::send) {
    if (surplus({operation.communicator, rank, operation.peer, operation.tag}) <= 0) return false;
    missing.receivers.insert(operation.peer);
  } else {
    const std::int64_t needed = operation.action == Action::probe ? 1 : 0;  // a probe takes no message
    if (names_its_channel(operation) &&
        surplus({operation.communicator, operation.peer, rank, operation.tag}) >= needed)
      return false;
    missing.senders.insert(operation.peer);
  }
  return true;
}

bool EndFinder::find_awaited(Rank rank, LastPlace& place, KnownAbsentees& known) const {
  Missing missing;
  bool lacks_all = true;
  for (const Begun& begun : asked_in_last_call(rank)) lacks_all &= add_missing(rank, begun, known, missing);
  const Function& function = definitions_.functions[ranks_[rank].last.function];
  const bool one_will_do = function.kind == Kind::wait && !function.name.ends_with("all");

  // A short send needs no receive, so anything else that is missing is the likelier cause.
  if (missing.senders.empty() && missing.absent != nullptr) {
    place.awaits = LastPlace::Awaits::collective;
    place.awaited = missing.absent->first;
    place.awaited_count = missing.absent->count;
  } else {
    const std::set<Rank>& peers = missing.senders.empty() ? missing.receivers : missing.senders;
    if (peers.empty()) return false;
    place.awaits = missing.senders.empty() ? LastPlace::Awaits::receive : LastPlace::Awaits::send;
    place.awaits_any = one_will_do;
    if (!peers.contains(any_rank)) place.awaited.assign(peers.begin(), peers.end());
    place.awaited_count = place.awaited.size();
    place.awaited.resize(std::min(place.awaited.size(), LastPlace::most_awaited));
  }
  return place.state != LastPlace::State::polling && (lacks_all || !one_will_do);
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
