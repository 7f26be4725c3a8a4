// The larger job's roles and grids, and the recorded rank that each of its ranks imitates.
//
// A rank imitates one at about the same fraction of each axis, so a load that varies across the grid still
// does. Neighbours imitate neighbours, and even and odd stay so: programs often let the even ones send first.
#pragma once

#include <map>

#include "grow/evidence.hpp"

namespace foresim::grow {

class Imitation {
 public:
  // The first of `evidence` is the example's. `grid` is for the largest role, or empty. Throws InputError if
  // the roles or the grid do not fit the ranks.
  Imitation(const Example& example, std::span<const Evidence> evidence, Rank ranks,
            const std::vector<int>& grid);

  const Layout& recorded() const { return recorded_; }
  const Layout& grown() const { return grown_; }
  Rank model_of(Rank rank) const { return models_[rank]; }
  // By recorded position in a slab, the grown positions that imitate it, rising. The scope is a pattern's or
  // a communicator's.
  const std::vector<std::vector<int>>& images_in(Scope scope) const { return images_.at(scope); }
  const std::vector<int>& images_of(Rank model) const { return images_in({})[model]; }
  int place_among_images(Rank rank) const { return places_[rank]; }
  // Whether the role is made of whole copies of the recorded one, as suits ranks that have no grid.
  bool is_tiled(int role) const { return tiled_[role]; }

  // Each axis's length, relative to the others', as the recorded grids suggest it.
  const std::array<double, most_axes>& proportions(int role) const { return proportions_[role]; }

 private:
  void map_role(int role, const Example& example);
  void add_images(Scope scope);

  const Layout& recorded_;
  Layout grown_;
  std::vector<std::array<double, most_axes>> proportions_;
  std::vector<bool> tiled_;
  std::vector<Rank> models_;
  std::vector<int> places_;
  std::map<Scope, std::vector<std::vector<int>>> images_;
};

// Whether it has as many ranks in every recording, as a master has.
bool is_fixed_role(std::span<const Evidence> evidence, int role);

}  // namespace foresim::grow
