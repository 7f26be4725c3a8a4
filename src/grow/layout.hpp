// Where a job's ranks stand: each has a role, and a point on that role's grid.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "grow/grid.hpp"
#include "trace/call.hpp"

namespace foresim::grow {

struct Role {
  std::vector<trace::Rank> members;  // rising, which is the order of the grid's positions
  Grid grid;
};

// The ranks among which a pattern plays: all of them, or each slab of one role's grid that spans some axes.
struct Scope {
  static constexpr int world = -1;

  int role = world;
  Axes axes = 0;

  auto operator<=>(const Scope&) const = default;  // NOLINT(modernize-use-nullptr): it has no pointer
};

class Layout {
 public:
  Layout() = default;
  explicit Layout(std::vector<Role> roles);

  const std::vector<Role>& roles() const { return roles_; }
  trace::Rank ranks() const { return static_cast<trace::Rank>(standings_.size()); }
  int role_of(trace::Rank rank) const { return standings_[rank].role; }
  const Grid& grid_of(trace::Rank rank) const { return roles_[role_of(rank)].grid; }
  const Point& point_of(trace::Rank rank) const { return standings_[rank].point; }
  trace::Rank rank_at(int role, const Point& point) const {
    return roles_[role].members[roles_[role].grid.position(point)];
  }

  int size_of(Scope scope) const;
  int position_of(trace::Rank rank, Scope scope) const;
  // In the slab that holds `fellow`.
  trace::Rank rank_at(trace::Rank fellow, Scope scope, int position) const;
  int slabs_of(Scope scope) const;
  int slab_of(trace::Rank rank, Scope scope) const;

  // The scope of which these ranks are just one slab, if there is one.
  std::optional<Scope> scope_of(std::span<const trace::Rank> members) const;

 private:
  struct Standing {
    int role = 0;
    Point point{};
  };

  std::vector<Role> roles_;
  std::vector<Standing> standings_;  // by rank
};

}  // namespace foresim::grow
