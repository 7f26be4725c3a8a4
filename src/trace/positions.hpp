// Between world ranks and the ranks of a communicator, as MPI's calls and other tools' files count them.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <optional>
#include <utility>

#include "trace/definitions.hpp"

namespace foresim::trace {

class Positions {
 public:
  explicit Positions(const Definitions& definitions) : definitions_(definitions) {}

  const Definitions& definitions() const { return definitions_; }

  // Among all of the communicator's members.
  std::optional<std::uint32_t> of(Rank rank, CommunicatorId communicator) {
    const std::vector<Rank>& members = definitions_.communicators[communicator].members;
    if (rank < 0) return std::nullopt;
    if (members.empty()) return rank;
    auto found = positions_.find({communicator, rank});
    if (found == positions_.end() && !positions_.contains({communicator, members.front()})) {
      for (std::uint32_t place = 0; place < members.size(); ++place)
        positions_[{communicator, members[place]}] = place;
      found = positions_.find({communicator, rank});
    }
    return found == positions_.end() ? std::nullopt : std::optional(found->second);
  }

  // The number by which `rank` is called: on an intercommunicator, within its own group.
  std::uint32_t name_of(Rank rank, CommunicatorId communicator) {
    const std::uint32_t first_group = definitions_.communicators[communicator].first_group;
    const std::uint32_t position = of(rank, communicator).value_or(0);
    return position >= first_group ? position - first_group : position;
  }

  // The world rank that `caller` means by `name`, or no_rank if there is none.
  Rank named(std::uint64_t name, CommunicatorId id, Rank caller) {
    const Communicator& communicator = definitions_.communicators[id];
    std::uint64_t end = definitions_.size_of(communicator);
    if (communicator.first_group > 0) {
      if (of(caller, id).value_or(0) < communicator.first_group) {
        name += communicator.first_group;
      } else {
        end = communicator.first_group;
      }
    }
    if (name >= end) return no_rank;
    return communicator.members.empty() ? static_cast<Rank>(name) : communicator.members[name];
  }

 private:
  const Definitions& definitions_;
  absl::flat_hash_map<std::pair<CommunicatorId, Rank>, std::uint32_t> positions_;
};

}  // namespace foresim::trace
