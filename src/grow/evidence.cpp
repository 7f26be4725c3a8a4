#include "grow/evidence.hpp"

#include <absl/container/flat_hash_set.h>

#include <algorithm>

#include "grow/slots.hpp"
#include "steps/hash.hpp"
#include "trace/supply.hpp"

namespace foresim::grow {

using steps::hash_of;
using trace::Action;
using trace::Call;
using trace::Collective;
using trace::Operation;
using Nature = SizeKind::Nature;

namespace {

// Counts and flags, which often go from the same line as data.
constexpr Bytes most_tiny_bytes{16};

Nature nature_of(Shape shape) {
  switch (shape) {
    case Shape::neighbours: return Nature::face;
    case Shape::mesh: return Nature::surface;
    case Shape::all_pairs: return Nature::share_of_a_share;
    case Shape::star:
    case Shape::irregular: return Nature::share;
    case Shape::tree:
    case Shape::butterfly:
    case Shape::dissemination: break;
  }
  return Nature::fixed;
}

Nature nature_of(Collective collective) {
  const auto flow = traits_of(collective).flow;
  if (collective == Collective::alltoall) return Nature::share_of_a_share;
  const bool has_blocks = collective != Collective::bcast && collective != Collective::reduce &&
                          collective != Collective::allreduce &&
                          flow != trace::CollectiveTraits::Flow::onwards;
  return has_blocks ? Nature::share : Nature::fixed;
}

// The mean of its shares, if it has any.
double block_of(const Call& call) {
  double bytes = 0;
  double shares = 0;
  for (const Operation& operation : call.operations) {
    bytes += operation.is_share() ? static_cast<double>(operation.bytes.count()) : 0;
    shares += operation.is_share() ? 1 : 0;
  }
  return shares > 0 ? bytes / shares : static_cast<double>(call.operations.front().bytes.count());
}

double quantile(std::vector<float>& values, double share) {
  const auto at = values.begin() + static_cast<std::ptrdiff_t>(share * static_cast<double>(values.size()));
  std::ranges::nth_element(values, at);
  return *at;
}

double mean_of(const std::vector<float>& values, double most) {
  double sum = 0;
  for (const float value : values) sum += std::min<double>(value, most);
  return sum / static_cast<double>(values.size());
}

class Gatherer {
 public:
  Gatherer(Example& example, Kinds& kinds)
      : example_(example),
        recording_(example.recording),
        layout_(example.structure.layout),
        kinds_(kinds),
        evidence_{.layout = layout_, .steps = example.steps.count()} {}

  Evidence gather() {
    for (Rank rank = 0; rank < recording_.size(); ++rank) {
      for (End end{rank, 0}; end.note < recording_.ranks[rank].notes.size(); ++end.note) {
        note_size(end);
        count(end);
      }
    }
    for (const auto& [name, counted] : counted_)
      evidence_.counts[name] = counted.operations / static_cast<double>(counted.channels.size());
    survey_stretches();
    evidence_.footprints.resize(layout_.roles().size());
    for (Rank rank = 0; rank < recording_.size(); ++rank) note_work(rank);
    note_tasks();
    // On a shared machine this changes by the minute, and with it the speed of all but the plainest
    // arithmetic.
    const std::vector<trace::MemoryLevel>& levels = recording_.definitions.memory_levels;
    for (std::size_t level = 0; level + 1 < levels.size(); ++level)
      evidence_.pace_of_caches += 1 / levels[level].bandwidth.bytes_per_second();
    return std::move(evidence_);
  }

 private:
  struct Counted {
    double operations = 0;
    absl::flat_hash_set<std::pair<Rank, Index>> channels;
  };

  // Of the stretches between the same two calls.
  struct Survey {
    bool is_serial = false;
    double most_usual = HUGE_VAL;
    // A step's work and the way to a loop's next peer may lie between the same two lines, and are two kinds.
    double least_long = 0;
  };

  struct FileUse {
    Rank last_rank = trace::no_rank;
    std::uint32_t file = 0;
    Bytes offset;
  };

  double steps_of(bool in_loop) const { return in_loop ? static_cast<double>(evidence_.steps) : 1; }

  Index size_kind(End end, Nature nature, Axes axes, bool is_tiny) {
    const Place& place = recording_.place(end);
    const bool in_loop = example_.is_in_loop(end.rank, recording_.note(end).call);
    const Action action = recording_.operation(end).action;
    const std::uint64_t name = hash_of(place.path, action, axes, is_tiny, in_loop, nature);
    const auto [entry, added] = size_kinds_.try_emplace(name, kinds_.sizes.size());
    if (added) {
      kinds_.sizes.push_back({{name, hash_of(place.site, action, axes, is_tiny, nature)},
                              is_tiny ? Nature::fixed : nature,
                              layout_.role_of(end.rank),
                              axes,
                              end});
    }
    return recording_.note(end).size_law = entry->second;
  }

  void add_size(Index kind, double bytes, double count, int group) {
    for (const std::uint64_t name : kinds_.sizes[kind].names) {
      SeenSizes& seen = evidence_.sizes[name];
      seen = {seen.bytes + bytes, seen.count + count, group};
    }
  }

  void note_size(End end) {
    Note& note = recording_.note(end);
    const Operation& operation = recording_.operation(end);
    const auto bytes = static_cast<double>(operation.bytes.count());
    if (note.outward) {
      const Pattern& pattern = example_.structure.patterns[note.exchange];
      const bool is_near = pattern.shape == Shape::neighbours && operation.peer != end.rank;
      const Index kind =
          size_kind(end, nature_of(pattern.shape), is_near ? axes_of(displacement_in(note.slot)) : 0,
                    operation.bytes <= most_tiny_bytes);
      add_size(kind, bytes / relative_size(recording_, example_.structure, end), 1,
               layout_.size_of(pattern.scope));
      if (const std::optional<End> partner = recording_.partner(end))
        recording_.note(*partner).size_law = kind;
    } else if (operation.action == Action::collective) {
      // All members must agree on the size, whichever lines they call from.
      if (note.first_member != end.rank) {
        note.size_law = recording_.note({note.first_member, note.partner}).size_law;
        return;
      }
      const double block = block_of(recording_.call(end));
      const auto members =
          recording_.definitions.size_of(recording_.definitions.communicators[operation.communicator]);
      add_size(size_kind(end, nature_of(operation.collective), 0, block <= most_tiny_bytes.count()), block, 1,
               static_cast<int>(members));
    } else if (operation.on_file()) {
      note_file(end, bytes);
    }
  }

  // A library's buffers decide how many calls a file takes, so only a rank's sum says anything.
  void note_file(End end, double bytes) {
    const Operation& operation = recording_.operation(end);
    const Index index = size_kind(end, Nature::share, 0, false);
    SizeKind& kind = kinds_.sizes[index];
    FileUse& use = file_uses_[index];
    const bool is_first = use.last_rank != end.rank;
    if (is_first) {
      kind.has_own_offsets = kind.has_own_offsets ||
                             (kind.ranks > 0 && use.file == operation.file && use.offset != operation.offset);
      use = {end.rank, operation.file, operation.offset};
      kind.nature = ++kind.ranks > 1 ? Nature::share : Nature::fixed;
    }
    add_size(index, bytes, is_first ? steps_of(example_.is_in_loop(end.rank, recording_.note(end).call)) : 0,
             1);
  }

  void count(End end) {
    const Note& note = recording_.note(end);
    const Operation& operation = recording_.operation(end);
    const std::optional<std::uint64_t> name =
        note.exchange == no_index || note.outward ? counted_name(example_, end) : std::nullopt;
    if (!name || note.about != end.note) return;
    Counted& counted = counted_[*name];
    counted.operations += 1 / steps_of(example_.is_in_loop(end.rank, note.call));
    const bool by_slot =
        !note.outward || example_.structure.patterns[note.exchange].shape == Shape::neighbours;
    counted.channels.emplace(end.rank, by_slot ? note.slot : operation.peer);
  }

  // Visits the stretches that count, with the name of their kind.
  template <typename Visit>
  void for_each_stretch(Rank rank, Visit visit) const {
    const RankCalls& own = recording_.ranks[rank];
    Index first = 0;
    for (Index call = 0; call < own.size() && first == 0; ++call) {
      if (recording_.definitions.kind_of(own.calls[call]) == trace::Kind::init) first = call + 1;
    }
    for (Index call = first; call < own.size(); ++call) {
      const Place before = call == 0 ? Place{} : own.places[call - 1];
      visit(call, before,
            hash_of(before.path, own.places[call].path, example_.is_in_loop(rank, call),
                    layout_.role_of(rank)));
      if (recording_.definitions.kind_of(own.calls[call]) == trace::Kind::finalize) break;
    }
  }

  // A role's first rank often has serial work on top of its share, and that follows a law of its own.
  void survey_stretches() {
    constexpr double clearly_more = 2;
    constexpr double least_seconds = 20e-6;
    struct Stretches {
      std::vector<float> first;
      std::vector<float> others;
      int role = 0;
    };
    absl::flat_hash_map<std::uint64_t, Stretches> by_name;
    std::vector<double> surplus(layout_.roles().size());  // of the first rank's work over the others' mean
    for (Rank rank = 0; rank < recording_.size(); ++rank) {
      for_each_stretch(rank, [&](Index call, const Place& /*before*/, std::uint64_t name) {
        const Call& made = recording_.ranks[rank].calls[call];
        const double seconds = to_seconds(made.work + made.sleep);
        Stretches& stretches = by_name[name];
        stretches.role = layout_.role_of(rank);
        (is_first(rank) ? stretches.first : stretches.others).push_back(static_cast<float>(seconds));
        surplus[stretches.role] += is_first(rank) ? seconds : -seconds / (layout_.grid_of(rank).size() - 1);
      });
    }
    for (auto& [name, stretches] : by_name) {
      auto& [first, others, role] = stretches;
      Survey& survey = surveys_[name];
      if (!first.empty() && layout_.roles()[role].members.size() > 1) {
        // At a wall, a rank may only do its share before another call than the others do.
        const double own = mean_of(first, HUGE_VAL);
        const double usual = others.empty() ? 0 : quantile(others, 0.99);
        survey.is_serial = own > clearly_more * usual + least_seconds &&
                           own * static_cast<double>(first.size()) < clearly_more * surplus[role];
      }
      if (survey.is_serial && others.empty()) continue;
      if (!survey.is_serial) others.insert(others.end(), first.begin(), first.end());
      // What a quarter of the ranks do in each step is not rare, however many short stretches it lies among.
      constexpr double fewest_to_judge = 200;
      const auto count = static_cast<double>(others.size());
      const double rare = std::min(0.01, recording_.size() * std::max(steps_of(true), 1.0) / 4 / count);
      if (count >= fewest_to_judge)
        survey.most_usual = clearly_more * quantile(others, 1 - rare) + least_seconds;
      survey.least_long = mean_of(others, survey.most_usual) / 4;
    }
  }

  bool is_first(Rank rank) const { return layout_.roles()[layout_.role_of(rank)].members.front() == rank; }

  void note_work(Rank rank) {
    RankCalls& own = recording_.ranks[rank];
    const int role = layout_.role_of(rank);
    own.work_law.assign(own.size(), no_index);
    absl::flat_hash_set<std::uint64_t> met;
    double footprint = 0;
    for_each_stretch(rank, [&](Index call, const Place& before, std::uint64_t name) {
      const Call& made = own.calls[call];
      const bool in_loop = example_.is_in_loop(rank, call);
      const Survey& survey = surveys_[name];
      const bool is_serial = is_first(rank) && survey.is_serial;
      const std::uint64_t sort =
          hash_of(role, is_serial, to_seconds(made.work + made.sleep) > survey.least_long);
      const std::uint64_t site = own.places[call].site;
      const auto [entry, added] = work_kinds_.try_emplace(hash_of(name, sort), kinds_.work.size());
      if (added) {
        kinds_.work.push_back(
            {{entry->first, hash_of(before.site, site, in_loop, sort), hash_of(before.site, site, sort)},
             role,
             is_serial ? HUGE_VAL : survey.most_usual,
             is_serial});
      }
      const WorkKind& kind = kinds_.work[entry->second];
      own.work_law[call] = entry->second;
      const double seconds = std::min(to_seconds(made.work + made.sleep), kind.most_usual);
      const double of_memory = std::min(memory_seconds_of(made, recording_.definitions, rank), seconds);
      const bool is_file_call = recording_.definitions.kind_of(made) == trace::Kind::io;
      for (const std::uint64_t each : kind.names) {
        SeenWork& seen = evidence_.work[each];
        seen.seconds += seconds;
        seen.count += !is_file_call ? 1 : met.insert(each).second ? steps_of(in_loop) : 0;
        ++seen.calls;
        seen.memory_seconds += of_memory;
        seen.footprint += of_memory * static_cast<double>(made.footprint.count());
      }
      footprint = std::max(footprint, static_cast<double>(made.footprint.count()));
      if (in_loop || evidence_.steps == 0)
        evidence_.work_a_step += seconds / steps_of(in_loop) / recording_.size();
    });
    evidence_.footprints[role] += footprint / layout_.grid_of(rank).size();
  }

  void note_tasks() {
    if (!recording_.pool) return;
    double seconds = 0;
    double timed = 0;
    for (const pools::Round& round : recording_.pool->rounds) {
      for (const pools::Turn& task : round.tasks) {
        for (const Call& call : task.working) seconds += to_seconds(call.work + call.sleep);
      }
      timed += static_cast<double>(round.tasks.size());
      evidence_.tasks += static_cast<double>(pools::count_tasks(round)) /
                         static_cast<double>(recording_.pool->rounds.size());
    }
    evidence_.work_a_task = seconds / timed;
    evidence_.work_a_step = evidence_.work_a_task * evidence_.tasks / (recording_.size() - 1);
  }

  Example& example_;
  Recording& recording_;
  const Layout& layout_;
  Kinds& kinds_;
  Evidence evidence_;
  absl::flat_hash_map<std::uint64_t, Index> size_kinds_;
  absl::flat_hash_map<std::uint64_t, Index> work_kinds_;
  absl::flat_hash_map<Index, FileUse> file_uses_;
  absl::flat_hash_map<std::uint64_t, Counted> counted_;
  absl::flat_hash_map<std::uint64_t, Survey> surveys_;
};

}  // namespace

// The last step has no known end, so all that follows it counts as the loop's.
bool Example::is_in_loop(Rank rank, Index call) const {
  return steps.count() > 0 && call >= steps.at(0, rank);
}

Evidence gather_evidence(Example& example, Kinds& kinds) { return Gatherer(example, kinds).gather(); }

std::optional<std::uint64_t> counted_name(const Example& example, End end) {
  const Recording& recording = example.recording;
  end.note = recording.note(end).about;
  if (end.note == no_index) return std::nullopt;
  const Note& note = recording.note(end);
  if (note.exchange == no_index) {
    if (recording.operation(end).action != Action::collective) return std::nullopt;
    return recording.place({note.first_member, note.partner}).site;
  }
  if (recording.operation(end).is_share()) return std::nullopt;
  const End sender = note.outward ? end : recording.partner(end).value_or(end);
  return hash_of(recording.place(sender).site, example.structure.patterns[note.exchange].shape);
}

double seconds_a_byte(const trace::Definitions& definitions, double footprint, Rank rank) {
  const std::uint32_t threads = trace::threads_of(definitions, rank);
  return recorded_supply(definitions.memory_levels, Bytes{static_cast<std::uint64_t>(footprint)}, threads)
             .seconds_a_byte() /
         threads;
}

double memory_seconds_of(const Call& call, const trace::Definitions& definitions, Rank rank) {
  // A shorter stretch's bytes are a guess from the longer ones.
  constexpr Duration shortest_counted = std::chrono::microseconds{200};
  if (definitions.memory_levels.empty() || call.traffic == Bytes{} || call.work < shortest_counted) return 0;
  return std::min(static_cast<double>(call.traffic.count()) *
                      seconds_a_byte(definitions, static_cast<double>(call.footprint.count()), rank),
                  to_seconds(call.work));
}

}  // namespace foresim::grow
