// Finds a recording's roles and grids: those under which the most of its messages and communicators fit a
// pattern.
#pragma once

#include "grow/pattern.hpp"

namespace foresim::grow {

struct Structure {
  Layout layout;
  std::vector<Pattern> patterns;  // by exchange
};

// It may split the recording's exchanges.
Structure infer_structure(Recording& recording);

// With the roles and axes of another recording's layout. None if this one has other roles.
std::optional<Structure> infer_structure_like(const Layout& other, Recording& recording);

}  // namespace foresim::grow
