#include "sim/mpi/collective_runs.hpp"

#include "errors/input_error.hpp"

namespace foresim::sim {

using trace::Action;
using trace::Collective;
using trace::Operation;
using trace::Rank;
using trace::Slot;

namespace {

// Both enumerations list the collectives that have algorithms in one order.
static_assert(static_cast<int>(Collective::exscan) == static_cast<int>(collectives::Operation::exscan));
static_assert(static_cast<int>(Collective::alltoall) == static_cast<int>(collectives::Operation::alltoall));

// Making a communicator is at heart an allreduce of one integer, to agree on its context.
constexpr Bytes agreement_size{4};

}  // namespace

CollectiveRuns::CollectiveRuns(Engine& engine, const collectives::Policy& policy,
                               const trace::Definitions& definitions, PointToPoint& messages,
                               Progress& progress, Requests& requests)
    : engine_(engine),
      policy_(policy),
      definitions_(definitions),
      messages_(messages),
      progress_(progress),
      requests_(requests),
      on_resume_(engine.handler<&CollectiveRuns::resume, &CollectiveRuns::fetch>(this)),
      on_message_done_(engine.handler<&CollectiveRuns::message_done, &CollectiveRuns::fetch>(this)),
      attendance_(definitions),
      positions_(definitions.communicators.size()) {}

void CollectiveRuns::start(Rank rank, const Operation& call, std::span<const Operation> shares,
                           Ticket ticket) {
  const Slot slot = runs_.reuse();
  Run& run = runs_[slot];
  run.rank = rank;
  run.meeting = attendance_.arrive(rank, call.communicator, engine_.now());
  run.ticket = ticket;
  if (call.collective == Collective::neighbour) {
    list_neighbours(call.communicator, shares);
    if (!take_step(slot)) return;
  } else {
    run.schedule = collectives::Schedule(invocation_of(run, call, shares), policy_);
  }
  advance(slot);
}

int CollectiveRuns::position_of(Rank rank, trace::CommunicatorId communicator) {
  const std::vector<Rank>& members = definitions_.communicators[communicator].members;
  if (members.empty() && rank >= 0) return rank;
  auto& positions = positions_[communicator];
  if (positions.empty()) {
    for (int position = 0; position < std::ssize(members); ++position)
      positions[members[position]] = position;
  }
  const auto found = positions.find(rank);
  if (found == positions.end()) {
    throw InputError("the trace has a collective call on communicator {} with rank {}, which is not a member",
                     communicator, rank);
  }
  return found->second;
}

collectives::Invocation CollectiveRuns::invocation_of(Run& run, const Operation& call,
                                                      std::span<const Operation> shares) {
  const trace::Communicator& communicator = definitions_.communicators[call.communicator];
  const std::size_t size = definitions_.size_of(communicator);
  collectives::Invocation invocation{.size = static_cast<int>(size),
                                     .rank = position_of(run.rank, call.communicator)};
  if (call.collective == Collective::agree) {
    invocation.operation = collectives::Operation::allreduce;
    invocation.bytes = invocation.element_size = agreement_size;
    return invocation;
  }
  invocation.operation = static_cast<collectives::Operation>(call.collective);
  invocation.first_group = static_cast<int>(communicator.first_group);
  if (collectives::has_root(invocation.operation)) {
    const bool roots_fellow = call.peer < 0 && communicator.first_group > 0;
    invocation.root = roots_fellow ? -1 : position_of(call.peer, call.communicator);
  }
  invocation.bytes = call.bytes;
  invocation.element_size = Bytes{std::max(call.element_size, 1U)};
  invocation.commutative = !call.has(trace::Flag::non_commutative);
  invocation.in_place = call.has(trace::Flag::in_place);
  invocation.blocking = call.request == trace::no_request;

  const bool at_root = invocation.rank == invocation.root;
  const auto sizes = [&](std::vector<Bytes>& by_rank, Action action) -> std::span<const Bytes> {
    by_rank.assign(size, Bytes{});
    for (const Operation& share : shares) {
      if (share.action == action) by_rank[position_of(share.peer, call.communicator)] = share.bytes;
    }
    return by_rank;
  };
  const Collective kind = call.collective;
  if (kind == Collective::alltoallv || kind == Collective::reduce_scatter ||
      (kind == Collective::scatterv && at_root)) {
    invocation.sent = sizes(run.sent, Action::share_out);
  }
  if (kind == Collective::alltoallv || kind == Collective::allgatherv ||
      (kind == Collective::gatherv && at_root)) {
    invocation.received = sizes(run.received, Action::share_in);
  }
  return invocation;
}

void CollectiveRuns::list_neighbours(trace::CommunicatorId communicator, std::span<const Operation> shares) {
  step_.receives.clear();
  step_.sends.clear();
  for (const Operation& share : shares) {
    if (share.peer < 0) continue;  // past the edge of a grid
    const int position = position_of(share.peer, communicator);
    if (share.action == Action::share_in) {
      step_.receives.push_back(position);
    } else {
      step_.sends.push_back({position, share.bytes});
    }
  }
}

// Returns whether the step is over already.
bool CollectiveRuns::take_step(Slot slot) {
  Run& run = runs_[slot];
  const std::vector<Rank>& members = definitions_.communicators[run.meeting.communicator].members;
  const auto rank_at = [&](int position) { return members.empty() ? position : members[position]; };
  const auto tag = static_cast<std::int32_t>(run.meeting.number & 0x7fffffffU);
  const std::uint32_t context = context_of(run.meeting.communicator, Lane::collective);
  const Ticket ticket{on_message_done_(slot)};
  run.pending = static_cast<std::uint32_t>(step_.receives.size() + step_.sends.size()) + 1;
  for (const int from : step_.receives)
    messages_.receive({rank_at(from), run.rank, tag, context}, 0, {}, ticket);
  for (const collectives::Send& send : step_.sends) {
    messages_.send({run.rank, rank_at(send.to), tag, context}, send.bytes, 0, {}, ticket);
  }
  return --run.pending == 0;
}

void CollectiveRuns::advance(Slot slot) {
  Run& run = runs_[slot];

  while (run.schedule.next(step_)) {
    if (!take_step(slot)) return;
  }
  run.schedule = {};
  requests_[run.ticket.request].partner.start = attendance_.leave(run.meeting);
  runs_.release(slot);
  engine_.raise(run.ticket.done);
}

void CollectiveRuns::resume(Slot slot) {
  if (!progress_.postpones(runs_[slot].rank, on_resume_(slot))) advance(slot);
}

void CollectiveRuns::fetch(Slot slot) const {
  prefetch(runs_[slot].schedule.memory(), 256);
  messages_.fetch_inbox(runs_[slot].rank);
}

void CollectiveRuns::message_done(Slot slot) {
  if (--runs_[slot].pending == 0) engine_.soon(on_resume_(slot));
}

}  // namespace foresim::sim
