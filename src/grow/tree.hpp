// The trees that programs build by hand over positions 0 to size - 1, with the root at 0.
#pragma once

#include <absl/container/inlined_vector.h>

#include <bit>
#include <cstdint>

namespace foresim::grow {

struct Tree {
  enum class Kind : std::uint8_t {
    nearest_first,   // binomial: a position loses its lowest bit
    farthest_first,  // binomial: it loses its highest bit
    heap             // the children of n are arity * n + 1 and those after it
  };

  Kind kind = Kind::nearest_first;
  int arity = 2;

  int parent(int position) const {
    const auto bits = static_cast<unsigned>(position);
    if (kind == Kind::heap) return (position - 1) / arity;
    return static_cast<int>(kind == Kind::nearest_first ? bits & (bits - 1) : bits - std::bit_floor(bits));
  }

  // Rising.
  absl::InlinedVector<int, 24> children(int position, int size) const {
    absl::InlinedVector<int, 24> found;
    if (kind == Kind::heap) {
      for (int child = arity * position + 1; child < size && std::ssize(found) < arity; ++child)
        found.push_back(child);
      return found;
    }
    for (int distance = 1; position + distance < size; distance *= 2) {
      if (parent(position + distance) == position) found.push_back(position + distance);
    }
    return found;
  }

  // With the position itself.
  int descendants(int position, int size) const {
    int count = 0;
    for (absl::InlinedVector<int, 24> left{position}; !left.empty(); ++count) {
      const auto below = children(left.back(), size);
      left.pop_back();
      left.insert(left.end(), below.begin(), below.end());
    }
    return count;
  }
};

}  // namespace foresim::grow
