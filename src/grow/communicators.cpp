#include "grow/communicators.hpp"

#include <algorithm>

#include "errors/memory.hpp"

namespace foresim::grow {

Communicators::Communicators(const trace::Definitions& recorded, const Imitation& imitation,
                             trace::Definitions& grown)
    : imitation_(imitation), grown_(grown) {
  const Layout& layout = imitation.recorded();
  grown.communicators.clear();
  // The nth communicator of each slab is of one family.
  std::map<std::pair<Scope, int>, std::size_t> made_in_slab;
  std::map<Scope, std::vector<trace::CommunicatorId>> firsts;
  for (const trace::Communicator& communicator : recorded.communicators) {
    const auto next = static_cast<trace::CommunicatorId>(grown.communicators.size());
    const std::optional<Scope> scope =
        communicator.first_group == 0 ? layout.scope_of(communicator.members) : std::nullopt;
    if (!scope) {
      families_.push_back({next});
      grown.communicators.push_back(images_of(communicator));
      continue;
    }
    const int slab = scope->role == Scope::world ? 0 : layout.slab_of(communicator.members.front(), *scope);
    const std::size_t number = made_in_slab[{*scope, slab}]++;
    if (number == firsts[*scope].size()) {
      firsts[*scope].push_back(next);
      add_slabs(*scope, communicator, grown);
    }
    families_.push_back({firsts[*scope][number], scope});
  }
}

void Communicators::add_slabs(Scope scope, const trace::Communicator& like, trace::Definitions& grown) const {
  const Layout& layout = imitation_.grown();
  const std::size_t first = grown.communicators.size();
  require_memory(sizeof(trace::Communicator) * 2 * (first + layout.slabs_of(scope)),
                 "growing this program's communicators");
  grown.communicators.resize(first + layout.slabs_of(scope));
  if (scope.role != Scope::world) {
    for (const Rank rank : layout.roles()[scope.role].members)
      grown.communicators[first + layout.slab_of(rank, scope)].members.push_back(rank);
  }
  if (scope.role == Scope::world && layout.roles().size() > 1) return;

  // MPI's grid grows too, if it is the one that was found.
  const int role = std::max(scope.role, 0);
  const Grid& recorded = imitation_.recorded().roles()[role].grid;
  std::vector<trace::Dimension> grid = like.grid;
  auto dimension = grid.begin();
  for (int axis = 0; axis < recorded.axes; ++axis) {
    if (scope.role != Scope::world && !has_axis(scope.axes, axis)) continue;
    dimension = std::find_if(dimension, grid.end(), [](trace::Dimension each) { return each.size > 1; });
    if (dimension == grid.end() || static_cast<int>(dimension->size) != recorded.extents[axis]) return;
    dimension++->size = layout.roles()[role].grid.extents[axis];
  }
  for (std::size_t made = first; made < grown.communicators.size(); ++made)
    grown.communicators[made].grid = grid;
}

trace::Communicator Communicators::images_of(const trace::Communicator& recorded) const {
  trace::Communicator grown;
  const auto add_group = [&](auto first, auto end) {
    const auto before = std::ssize(grown.members);
    for (; first != end; ++first) {
      const std::vector<int>& images = imitation_.images_of(*first);
      grown.members.insert(grown.members.end(), images.begin(), images.end());
    }
    std::sort(grown.members.begin() + before, grown.members.end());
  };
  const auto second_group = recorded.members.begin() + recorded.first_group;
  add_group(recorded.members.begin(), second_group);
  grown.first_group = static_cast<std::uint32_t>(grown.members.size());
  add_group(second_group, recorded.members.end());
  // A smaller job may have none of a group.
  if (grown.first_group == grown.members.size()) grown.first_group = 0;
  if (grown.members.empty()) grown.members = {0};
  return grown;
}

int Communicators::grown_size(trace::CommunicatorId recorded) const {
  return static_cast<int>(grown_.size_of(grown_.communicators[families_[recorded].first]));
}

Rank Communicators::root_for(trace::CommunicatorId recorded, Rank root, Rank rank) const {
  const Family& family = families_[recorded];
  if (!family.scope) {
    const std::vector<int>& images = imitation_.images_of(root);
    return images.empty() ? grown_.communicators[family.first].members.front() : images.front();
  }
  const std::vector<int>& images =
      imitation_.images_in(*family.scope)[imitation_.recorded().position_of(root, *family.scope)];
  return imitation_.grown().rank_at(rank, *family.scope, images.empty() ? 0 : images.front());
}

}  // namespace foresim::grow
