// An archive's references as a trace's: locations as ranks, and regions, communicators, windows and files as
// they are first used. A reference that the archive does not define throws InputError.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <optional>
#include <vector>

#include "formats/import/call_assembler.hpp"
#include "formats/otf2/archive.hpp"
#include "formats/otf2/collective_sizes.hpp"

namespace foresim::formats::otf2 {

class Translation {
 public:
  struct Region {
    enum class Role : std::uint8_t { work, call, marked };
    Role role = Role::work;
    Callee callee;
  };

  struct Group {
    trace::CommunicatorId id = trace::world;
    bool names_world_ranks = false;
  };

  // Gives `trace` its ranks and hosts.
  Translation(const Archive& archive, ImportedTrace& trace);

  // The main thread first.
  const std::vector<OTF2_LocationRef>& threads_of(trace::Rank rank) const { return threads_[rank]; }
  Counting counting() const { return counting_; }

  Region region(Reference region);
  Group communicator(Reference communicator, trace::Rank user);
  Group window(Reference window, trace::Rank user);
  // no_rank for MPI_PROC_NULL, or any other number that is no rank.
  trace::Rank peer(std::uint32_t number, Group group, trace::Rank user);
  std::vector<trace::Rank> members(Reference group, trace::Rank user) const;
  // An operation with the handle's file and communicator; nothing for a handle of no file.
  std::optional<trace::Operation> on_file(Reference handle, trace::Rank user);

 private:
  template <typename Entry>
  const Entry& defined(const ArchiveDefinitions::Table<Entry>& table, Reference reference,
                       const char* what) const;
  void find_ranks();
  // Each rank has its own MPI_COMM_SELF under one reference.
  std::pair<Reference, trace::Rank> key_of(Reference reference, Reference communicator,
                                           trace::Rank user) const;

  const ArchiveDefinitions& archive_;
  ImportedTrace& trace_;
  Counting counting_ = Counting::score_p;
  std::vector<std::vector<OTF2_LocationRef>> threads_;
  absl::flat_hash_map<Reference, Region> regions_;
  absl::flat_hash_map<std::pair<Reference, trace::Rank>, Group> communicators_, windows_;
  bool has_world_ = false;
};

}  // namespace foresim::formats::otf2
