#include "grow/wiring.hpp"

#include <absl/container/flat_hash_set.h>

#include <algorithm>
#include <cmath>

#include "grow/slots.hpp"
#include "steps/hash.hpp"

namespace foresim::grow {

using trace::no_rank;

Wiring::Wiring(const Example& example, const Signatures& signatures, const Imitation& imitation)
    : recording_(example.recording),
      structure_(example.structure),
      signatures_(signatures),
      imitation_(imitation),
      recorded_(imitation.recorded()),
      grown_(imitation.grown()),
      is_unchanged_(std::ranges::equal(grown_.roles(), recorded_.roles(), {}, &Role::grid, &Role::grid)),
      wires_(recording_.exchanges.size()) {
  start_again();
}

void Wiring::start_again() {
  for (Index exchange = 0; exchange < wires_.size() && !is_unchanged_; ++exchange) choose(exchange);
}

// A rule is kept if it leaves the ranks most of their peers. It does not where messages depend on the data.
void Wiring::choose(Index exchange) {
  constexpr double nearly_all = 0.95;
  constexpr double most = 0.7;
  const Pattern& pattern = structure_.patterns[exchange];
  const auto kept_by = [&](Rule rule) {
    set_rule(exchange, rule);
    return peers_an_end(exchange);
  };
  switch (pattern.shape) {
    case Shape::neighbours: {
      const double mirrored = kept_by(Rule::mirrored);
      const double displaced = kept_by(Rule::displaced);
      if (displaced < nearly_all * mirrored) set_rule(exchange, Rule::mirrored);
      if (std::max(displaced, mirrored) < most && grown_.ranks() > recorded_.ranks())
        set_rule(exchange, Rule::copied);
      return;
    }
    case Shape::all_pairs:
      if (kept_by(Rule::shifted) < nearly_all) set_rule(exchange, Rule::all_images);
      return;
    case Shape::butterfly: return set_rule(exchange, Rule::flipped);
    case Shape::dissemination: return set_rule(exchange, Rule::shifted);
    case Shape::star:
      return set_rule(exchange,
                      imitation_.images_in(pattern.scope)[pattern.hub].empty() ? Rule::copied : Rule::star);
    case Shape::tree:
      return set_rule(exchange, recording_.operation(recording_.exchanges[exchange].ends.front()).action ==
                                        trace::Action::send
                                    ? Rule::tree
                                    : Rule::copied);
    case Shape::mesh:
    case Shape::irregular: break;
  }
  set_rule(exchange, Rule::copied);
}

bool Wiring::fall_back(Index exchange) {
  const Pattern& pattern = structure_.patterns[exchange];
  const Rule rule = wires_[exchange].rule;
  if (rule == Rule::displaced) {
    set_rule(exchange, Rule::mirrored);
  } else if (pattern.shape == Shape::all_pairs && (rule == Rule::shifted || rule == Rule::flipped)) {
    const bool has_whole_bits = std::has_single_bit(static_cast<unsigned>(recorded_.size_of(pattern.scope)));
    set_rule(exchange, rule == Rule::shifted && has_whole_bits ? Rule::flipped : Rule::all_images);
  } else {
    set_rule(exchange, Rule::copied);
  }
  return rule != Rule::copied;
}

bool Wiring::is_approximated(Index exchange) const {
  const Pattern& pattern = structure_.patterns[exchange];
  return !is_unchanged_ && wires_[exchange].rule == Rule::copied && wires_[exchange].seams == 0 &&
         !recording_.exchanges[exchange].edges.empty() &&
         // Two roles that grow alike are often coupled rank by rank.
         !(pattern.scope.role == Scope::world && recorded_.roles().size() > 1 &&
           recording_.exchanges[exchange].edges.size() <= 2 * static_cast<std::size_t>(recorded_.ranks()));
}

void Wiring::set_rule(Index exchange, Rule rule) {
  const Pattern& pattern = structure_.patterns[exchange];
  Wire& wire = wires_[exchange] = {rule};
  if (rule == Rule::shifted || rule == Rule::flipped) prepare_rounds(exchange);
  if (rule == Rule::star) prepare_star(exchange);
  if (pattern.shape != Shape::mesh || pattern.scope.role == Scope::world ||
      !imitation_.is_tiled(pattern.scope.role))
    return;
  // Parts at a mesh's boundary lack neighbours, and their share falls as the side grows. Inner ones have 6 in
  // a plane and about 14 in space.
  const double parts = recorded_.size_of(pattern.scope);
  const double degree = static_cast<double>(recording_.exchanges[exchange].edges.size()) / parts;
  const auto [inner_degree, dimensions] = degree < 5.5 ? std::pair{6.0, 2.0} : std::pair{14.0, 3.0};
  const double lacking = std::max(inner_degree - degree, 0.0);
  wire.seams = std::max(
      lacking * (1 - std::pow(parts / grown_.size_of(pattern.scope), 1 / dimensions)) / degree, 1e-9);
}

void Wiring::prepare_rounds(Index exchange) {
  const Pattern& pattern = structure_.patterns[exchange];
  Wire& wire = wires_[exchange];
  const std::int64_t recorded = recorded_.size_of(pattern.scope);
  const int size = grown_.size_of(pattern.scope);
  if (pattern.is_in_rounds()) {
    wire.rounds.resize(std::bit_width(static_cast<unsigned>(recorded - 1)));
    for (int round = 0, distance = 1; distance < size; ++round, distance *= 2)
      wire.rounds[std::min<std::size_t>(round, wire.rounds.size() - 1)].push_back(
          pattern.backward ? size - distance : distance);
    return;
  }
  const std::int64_t values = wire.rule == Rule::flipped ? std::bit_ceil(static_cast<unsigned>(size)) : size;
  wire.rounds.resize(recorded);
  for (int value = 1; value < values; ++value)
    wire.rounds[1 + (value - 1) * (recorded - 1) / (values - 1)].push_back(value);
}

void Wiring::prepare_star(Index exchange) {
  const Pattern& pattern = structure_.patterns[exchange];
  Wire& wire = wires_[exchange];
  const Edge& edge = recording_.exchanges[exchange].edges.front();
  const int from = recorded_.position_of(edge.from, pattern.scope);
  wire.first_spoke = from == pattern.hub ? recorded_.position_of(edge.to, pattern.scope) : from;
  const std::vector<std::vector<int>>& images = imitation_.images_in(pattern.scope);
  wire.first_spokes = images[wire.first_spoke];
  if (recording_.operation(recording_.exchanges[exchange].ends.front()).action == trace::Action::send)
    wire.first_spokes.insert(wire.first_spokes.end(), images[pattern.hub].begin() + 1,
                             images[pattern.hub].end());
}

// The mean, over a sample of the grown ranks. For rounds it is the share of those asked for.
double Wiring::peers_an_end(Index exchange) const {
  constexpr int images_tried = 16;
  constexpr int peers_tried = 16;
  const bool is_share = wires_[exchange].rule == Rule::shifted;
  absl::flat_hash_set<std::pair<Rank, Index>> seen;
  double peers = 0;
  double ends = 0;
  for (const End end : recording_.exchanges[exchange].ends) {
    if (!seen.emplace(end.rank, recording_.note(end).slot).second) continue;
    const std::vector<int>& images = imitation_.images_of(end.rank);
    // An odd stride meets both sides of a zigzag.
    const std::size_t stride = images.size() / images_tried | 1U;
    for (std::size_t image = 0; image < images.size(); image += stride) {
      const int tried = std::min(fan(images[image], end), peers_tried);
      for (int number = 0; number < tried; ++number)
        peers += peer(images[image], end, number) != no_rank ? static_cast<double>(stride) : 0;
      ends += static_cast<double>(stride) * (is_share ? tried : 1);
    }
  }
  return ends == 0 ? 1 : peers / ends;
}

bool Wiring::agrees(Rank rank, End end, Rank peer, Index their_slot) const {
  const Note& note = recording_.note(end);
  return peer != rank &&
         (note.partner == no_index ||
          signatures_.of(note.exchange, end.rank, note.slot, note.outward) ==
              signatures_.of(note.exchange, imitation_.model_of(peer), their_slot, !note.outward));
}

Axes Wiring::two_sided_axes(End end) const {
  const Pattern& pattern = pattern_of(end);
  const Point step = displacement_in(recording_.note(end).slot);
  const Grid& recorded = recorded_.grid_of(end.rank);
  Axes axes = 0;
  for (int axis = 0; axis < recorded.axes; ++axis) {
    const NarrowAxis narrow = pattern.narrow_axes[axis];
    const int extent = grown_.roles()[pattern.scope.role].grid.extents[axis];
    const bool has_two = recorded.extents[axis] == 2
                             ? narrow == NarrowAxis::walls || narrow == NarrowAxis::merged
                             : wires_[recording_.note(end).exchange].rule == Rule::mirrored;
    axes |= step[axis] != 0 && extent > 2 && has_two ? only_axis(axis) : 0;
  }
  return axes;
}

Rank Wiring::neighbour(Rank rank, End end, int number) const {
  const Note& note = recording_.note(end);
  const Pattern& pattern = pattern_of(end);
  const Grid& grid = grown_.grid_of(rank);
  const Point step = displacement_in(note.slot);
  const Axes two_sided = two_sided_axes(end);
  Point point = grown_.point_of(rank);
  for (int axis = 0, choice = 0; axis < grid.axes; ++axis) {
    const bool is_turned = has_axis(two_sided, axis) && has_axis(number, choice++);
    const int there = point[axis] + (is_turned == note.outward ? -step[axis] : step[axis]);
    const int extent = grid.extents[axis];
    point[axis] = (there + 2 * extent) % extent;
    const bool has_walls =
        recorded_.grid_of(end.rank).extents[axis] == 2 && pattern.narrow_axes[axis] == NarrowAxis::walls;
    if (has_walls && point[axis] != there) return no_rank;
  }
  const Rank found = grown_.rank_at(pattern.scope.role, point);
  if (wires_[note.exchange].rule == Rule::mirrored &&
      imitation_.model_of(found) != recording_.operation(end).peer)
    return no_rank;
  return agrees(rank, end, found, note.slot) ? found : no_rank;
}

const std::vector<int>& Wiring::rounds_of(End end) const {
  const Note& note = recording_.note(end);
  const Pattern& pattern = pattern_of(end);
  const Wire& wire = wires_[note.exchange];
  if (pattern.is_in_rounds() || wire.rule == Rule::shifted) return wire.rounds[note.slot];
  return wire
      .rounds[static_cast<unsigned>(recorded_.position_of(end.rank, pattern.scope)) ^
              static_cast<unsigned>(recorded_.position_of(recording_.operation(end).peer, pattern.scope))];
}

Rank Wiring::partner_in_round(Rank rank, End end, int number) const {
  const Note& note = recording_.note(end);
  const Pattern& pattern = pattern_of(end);
  const int size = grown_.size_of(pattern.scope);
  const int value = rounds_of(end)[number];
  const int own = grown_.position_of(rank, pattern.scope);
  const bool flips = wires_[note.exchange].rule == Rule::flipped;
  const auto flipped = [](int one, int other) {
    return static_cast<int>(static_cast<unsigned>(one) ^ static_cast<unsigned>(other));
  };
  const int position = flips ? flipped(own, value) : (own + (note.outward ? value : size - value)) % size;
  if (position >= size) return no_rank;
  const Rank found = grown_.rank_at(rank, pattern.scope, position);
  Index their_slot = note.slot;
  if (flips && pattern.shape == Shape::all_pairs) {
    const auto recorded_at = [&](Rank model) { return recorded_.position_of(model, pattern.scope); };
    const int theirs = recorded_at(imitation_.model_of(found));
    const int their_peer =
        flipped(theirs, flipped(recorded_at(end.rank), recorded_at(recording_.operation(end).peer)));
    const int recorded = recorded_.size_of(pattern.scope);
    their_slot = ((note.outward ? theirs - their_peer : their_peer - theirs) + recorded) % recorded;
  }
  return agrees(rank, end, found, their_slot) ? found : no_rank;
}

std::span<const int> Wiring::images_of_peer(End end) const {
  const Scope scope = pattern_of(end).scope;
  return imitation_.images_in(scope)[recorded_.position_of(recording_.operation(end).peer, scope)];
}

bool Wiring::is_reversed(Rank rank, End end) const {
  if (wires_[recording_.note(end).exchange].rule != Rule::star || recording_.operation(end).peer == end.rank)
    return false;
  const Pattern& pattern = pattern_of(end);
  return recorded_.position_of(end.rank, pattern.scope) == pattern.hub &&
         grown_.position_of(rank, pattern.scope) != imitation_.images_in(pattern.scope)[pattern.hub].front();
}

std::span<const int> Wiring::star_peers(Rank rank, End end) const {
  const Pattern& pattern = pattern_of(end);
  const Wire& wire = wires_[recording_.note(end).exchange];
  const int peer = recorded_.position_of(recording_.operation(end).peer, pattern.scope);
  const std::span<const int> hub = std::span(imitation_.images_in(pattern.scope)[pattern.hub]).first(1);
  if (peer == pattern.hub) return hub;
  if (!is_reversed(rank, end)) return peer == wire.first_spoke ? wire.first_spokes : images_of_peer(end);
  return peer == wire.first_spoke && recording_.operation(end).family() == trace::Family::message
             ? hub
             : hub.first(0);
}

// Random partners lie anywhere in the job, and a mesh's neighbours in the same copy or, at a seam, in a near
// one.
Rank Wiring::copy_of_peer(Rank rank, End end, int number) const {
  const Pattern& pattern = pattern_of(end);
  const Rank peer = recording_.operation(end).peer;
  const trace::Communicator& communicator =
      recording_.definitions.communicators[recording_.operation(end).communicator];
  // A message stays in its communicator.
  const bool is_in_slab = !communicator.members.empty() && communicator.first_group == 0;
  const Scope scope = is_in_slab ? recorded_.scope_of(communicator.members).value_or(Scope{}) : Scope{};
  const std::vector<int>& own = imitation_.images_in(scope)[recorded_.position_of(end.rank, scope)];
  const std::vector<int>& theirs = imitation_.images_in(scope)[recorded_.position_of(peer, scope)];
  const std::uint64_t chance = steps::hash_of(std::min(end.rank, peer), std::max(end.rank, peer));
  const std::size_t copies = std::max(own.size(), theirs.size());
  auto place =
      static_cast<std::size_t>(std::ranges::lower_bound(own, grown_.position_of(rank, scope)) - own.begin());
  if (number > 0) {
    if (static_cast<double>(chance % 1024) >= 1024 * wires_[recording_.note(end).exchange].seams)
      return no_rank;
    // The recorded mesh is a part of the grown one, which a partitioner halves again and again.
    place ^= std::size_t{1} << (chance >> 32U) % std::max<std::size_t>(std::bit_width(copies - 1), 1);
  } else if (pattern.shape == Shape::irregular &&
             (pattern.scope.role != Scope::world || recorded_.roles().size() == 1)) {
    place = (place + (end.rank < peer ? chance % copies : copies - chance % copies)) % copies;
  }
  return place < theirs.size() ? grown_.rank_at(rank, scope, theirs[place]) : no_rank;
}

int Wiring::fan(Rank rank, End end) const {
  if (recording_.operation(end).peer == end.rank) return 1;
  const Wire& wire = wires_[recording_.note(end).exchange];
  switch (wire.rule) {
    case Rule::displaced:
    case Rule::mirrored: return static_cast<int>(only_axis(std::popcount(two_sided_axes(end))));
    case Rule::shifted:
    case Rule::flipped: return static_cast<int>(rounds_of(end).size());
    case Rule::all_images: return static_cast<int>(images_of_peer(end).size());
    case Rule::star: return static_cast<int>(star_peers(rank, end).size());
    case Rule::copied: return wire.seams > 0 ? 2 : 1;
    case Rule::tree: break;
  }
  return 0;
}

Rank Wiring::peer(Rank rank, End end, int number) const {
  if (recording_.operation(end).peer == end.rank) return rank;
  switch (wires_[recording_.note(end).exchange].rule) {
    case Rule::displaced:
    case Rule::mirrored: return neighbour(rank, end, number);
    case Rule::shifted:
    case Rule::flipped: return partner_in_round(rank, end, number);
    case Rule::all_images: return grown_.rank_at(rank, pattern_of(end).scope, images_of_peer(end)[number]);
    case Rule::star: return grown_.rank_at(rank, pattern_of(end).scope, star_peers(rank, end)[number]);
    case Rule::copied:
      return is_unchanged_ ? recording_.operation(end).peer : copy_of_peer(rank, end, number);
    case Rule::tree: break;
  }
  return no_rank;
}

double Wiring::relative_size(End end, int number) const {
  const Pattern& pattern = pattern_of(end);
  return pattern.is_in_rounds() && rule_of(recording_.note(end).exchange) != Rule::copied
             ? std::pow(pattern.growth_a_round, number)
             : 1;
}

std::uint64_t Wiring::block_of(Rank rank, End end) const {
  const Note& note = recording_.note(end);
  const trace::Operation& operation = recording_.operation(end);
  if (operation.is_share() || operation.peer == end.rank) return 0;
  const Pattern& pattern = pattern_of(end);
  const Rule rule = wires_[note.exchange].rule;
  const auto block = [&](std::int64_t which) {
    return steps::hash_of(rule, pattern.shape, pattern.scope.role, pattern.scope.axes, which,
                          fan(rank, end)) |
           1U;
  };
  if (rule == Rule::star) return block(operation.peer);
  if (rule == Rule::shifted || rule == Rule::flipped)
    return block(&rounds_of(end) - wires_[note.exchange].rounds.data());
  if (rule != Rule::displaced) return 0;
  const Axes two_sided = two_sided_axes(end);
  for (int axis = 0; axis < most_axes; ++axis) {
    if (has_axis(two_sided, axis) && pattern.narrow_axes[axis] != NarrowAxis::merged) return 0;
  }
  return two_sided == 0 ? 0 : block(note.slot);
}

}  // namespace foresim::grow
