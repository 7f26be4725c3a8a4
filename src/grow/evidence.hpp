// What one recording shows of sizes, work and counts, under names that are the same in all recordings.
#pragma once

#include <absl/container/flat_hash_map.h>

#include "grow/cuts.hpp"
#include "grow/inference.hpp"

namespace foresim::grow {

// A recording with all that has been found in it.
struct Example {
  Recording recording;
  Structure structure;
  Cuts steps;  // none if it has no main loop

  bool is_in_loop(Rank rank, Index call) const;
};

// Operations whose sizes follow one law.
struct SizeKind {
  // What the size would follow if only the kind of operation were known.
  enum class Nature : std::uint8_t { fixed, face, surface, share, share_of_a_share };

  std::vector<std::uint64_t> names;  // the narrowest first
  Nature nature = Nature::fixed;
  int role = 0;
  Axes axes = 0;  // along which a neighbour lies
  End sample;
  // Of file operations.
  int ranks = 0;
  bool has_own_offsets = false;  // ranks use their own parts of one file
};

// Stretches of work between the same two calls.
struct WorkKind {
  std::vector<std::uint64_t> names;
  int role = 0;
  // What a stretch takes beyond this is an interruption or a rare task, and says nothing of the others.
  double most_usual = HUGE_VAL;
  bool is_serial = false;  // only a role's first rank has so much
};

struct SeenSizes {
  double bytes = 0;
  double count = 0;  // operations; of files, ranks times steps
  int group = 1;     // the ranks of the slab or communicator
};

struct SeenWork {
  double seconds = 0;
  double count = 0;  // stretches; before file calls, ranks times steps
  double calls = 0;
  double memory_seconds = 0;  // of those seconds
  double footprint = 0;       // summed over the memory seconds
};

struct Evidence {
  Layout layout;
  std::size_t steps = 0;
  absl::flat_hash_map<std::uint64_t, SeenSizes> sizes;
  absl::flat_hash_map<std::uint64_t, SeenWork> work;
  // By site: collectives of a rank, or messages to one peer, in a step.
  absl::flat_hash_map<std::uint64_t, double> counts;
  std::vector<double> footprints;  // by role
  double work_a_step = 0;          // of the mean rank
  double pace_of_caches = 0;       // seconds a byte while it was recorded, if that is known
  double tasks = 0;
  double work_a_task = 0;
};

struct Kinds {
  std::vector<SizeKind> sizes;  // by Note::size_law
  std::vector<WorkKind> work;   // by RankCalls::work_law
};

// Gives each operation and call its kind.
Evidence gather_evidence(Example& example, Kinds& kinds);

// Under which an operation is counted, if it is.
std::optional<std::uint64_t> counted_name(const Example& example, End end);

// The part of a call's work that its bytes took on the recording machine, and how long a byte takes there.
double memory_seconds_of(const trace::Call& call, const trace::Definitions& definitions, Rank rank);
double seconds_a_byte(const trace::Definitions& definitions, double footprint, Rank rank);

}  // namespace foresim::grow
