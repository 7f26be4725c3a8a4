#include "grow/layout.hpp"

namespace foresim::grow {

using trace::Rank;

Layout::Layout(std::vector<Role> roles) : roles_(std::move(roles)) {
  for (const Role& role : roles_) standings_.resize(standings_.size() + role.members.size());
  for (int role = 0; role < std::ssize(roles_); ++role) {
    int position = 0;
    for (const Rank member : roles_[role].members)
      standings_[member] = {role, roles_[role].grid.point(position++)};
  }
}

int Layout::size_of(Scope scope) const {
  return scope.role == Scope::world ? ranks() : roles_[scope.role].grid.size(scope.axes);
}

int Layout::position_of(Rank rank, Scope scope) const {
  return scope.role == Scope::world ? rank : grid_of(rank).position(point_of(rank), scope.axes);
}

Rank Layout::rank_at(Rank fellow, Scope scope, int position) const {
  if (scope.role == Scope::world) return position;
  return rank_at(scope.role, grid_of(fellow).moved_to(point_of(fellow), scope.axes, position));
}

int Layout::slabs_of(Scope scope) const {
  return scope.role == Scope::world ? 1 : roles_[scope.role].grid.size(~scope.axes);
}

int Layout::slab_of(Rank rank, Scope scope) const {
  return scope.role == Scope::world ? 0 : grid_of(rank).position(point_of(rank), ~scope.axes);
}

std::optional<Scope> Layout::scope_of(std::span<const Rank> members) const {
  if (members.empty() || std::ssize(members) == ranks()) return Scope{};
  Scope scope{role_of(members.front())};
  for (const Rank member : members) {
    if (role_of(member) != scope.role) return std::nullopt;
    scope.axes |= axes_of(grid_of(member).displacement(point_of(members.front()), point_of(member)));
  }
  return size_of(scope) == std::ssize(members) ? std::optional(scope) : std::nullopt;
}

}  // namespace foresim::grow
