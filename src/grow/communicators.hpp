// The grown job's communicators. A row, a column or another slab of the grid becomes that slab of the grown
// grid, and any other communicator holds the ranks that imitate its members.
#pragma once

#include "grow/imitation.hpp"

namespace foresim::grow {

class Communicators {
 public:
  // Fills in those of `grown`. Both must outlive it.
  Communicators(const trace::Definitions& recorded, const Imitation& imitation, trace::Definitions& grown);

  trace::CommunicatorId grown_id(trace::CommunicatorId recorded, Rank rank) const {
    const Family& family = families_[recorded];
    return family.first + (family.scope ? imitation_.grown().slab_of(rank, *family.scope) : 0);
  }
  int grown_size(trace::CommunicatorId recorded) const;
  // The member that takes the place of a recorded root.
  Rank root_for(trace::CommunicatorId recorded, Rank root, Rank rank) const;

 private:
  struct Family {
    trace::CommunicatorId first = 0;
    std::optional<Scope> scope;  // then it has one for each slab
  };

  void add_slabs(Scope scope, const trace::Communicator& like, trace::Definitions& grown) const;
  trace::Communicator images_of(const trace::Communicator& recorded) const;

  const Imitation& imitation_;
  const trace::Definitions& grown_;
  std::vector<Family> families_;  // by recorded communicator
};

}  // namespace foresim::grow
