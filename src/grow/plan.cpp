#include "grow/plan.hpp"

#include <cmath>

namespace foresim::grow {
namespace {

trace::Definitions definitions_for(const trace::Definitions& recorded, Rank ranks) {
  trace::Definitions grown = recorded;
  grown.ranks = ranks;
  grown.provenance = trace::Provenance::grown;
  grown.timed = false;
  grown.crowding.reset();
  grown.simulated_on = {};
  grown.hosts.clear();
  grown.processes.clear();
  grown.approximated.clear();
  return grown;
}

// Of one member, roughly.
double messages_of(const trace::Operation& collective, const Plan& plan) {
  const double members = plan.communicators.grown_size(collective.communicator);
  const bool is_with_each =
      trace::is_each_to_each(collective.collective) && collective.collective != trace::Collective::alltoallv;
  return is_with_each ? members : std::log2(members);
}

// Each message counts as a call, since an all-to-all has as many as there are ranks.
double calls_a_call(const Plan& plan) {
  const Recording& recording = plan.learnt.example.recording;
  double recorded = 0;
  double grown = 0;
  for (Rank model = 0; model < recording.size(); ++model) {
    const RankCalls& own = recording.ranks[model];
    const std::vector<int>& images = plan.imitation.images_of(model);
    double made = own.size();
    for (End end{model, 0}; !images.empty() && end.note < own.notes.size(); ++end.note) {
      if (own.notes[end.note].outward)
        made += plan.wiring.fan(images.front(), end) - (own.operation(end.note).is_share() ? 0 : 1);
    }
    for (const trace::Call& call : own.calls) {
      if (!call.operations.empty() && call.operations.front().action == trace::Action::collective)
        made += messages_of(call.operations.front(), plan);
    }
    recorded += own.size();
    grown += made * static_cast<double>(images.size());
  }
  return grown / std::max(recorded, 1.0);
}

}  // namespace

Plan::Plan(const Learnt& from, const Target& target)
    : learnt(from),
      definitions(definitions_for(from.example.recording.definitions, target.ranks)),
      imitation(from.example, from.evidence, target.ranks, target.grid),
      communicators(from.example.recording.definitions, imitation, definitions),
      files(from.example.recording, from.kinds, imitation, definitions),
      factors(factors_for(from.example, from.kinds, from.evidence, from.scaling, imitation, communicators)),
      wiring(from.example, *from.signatures, imitation),
      itinerary(plan_itinerary(from.example, from.loops, factors, target, calls_a_call(*this))) {
  const Recording& recording = from.example.recording;
  for (Rank rank = 0; recording.definitions.most_threads() > 1 && rank < target.ranks; ++rank)
    definitions.processes.push_back(
        {.threads = recording.definitions.processes[imitation.model_of(rank)].threads});
  if (!recording.pool) return;
  for (const pools::Round& round : recording.pool->rounds)
    deals.push_back(deal_in_turn(round, recording.pool->master, imitation, factors.tasks));
}

}  // namespace foresim::grow
