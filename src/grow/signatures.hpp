// Two grown ranks may exchange what their models did with other ranks only if both expect the same messages
// at the same points of the run. A signature is a hash of that, for one rank, slot and direction.
#pragma once

#include "grow/inner_loops.hpp"

namespace foresim::grow {

class Signatures {
 public:
  Signatures(const Example& example, std::span<const InnerLoop> loops);

  // 0 if the rank has no such message.
  std::uint64_t of(Index exchange, Rank rank, Index slot, bool outward) const {
    const auto found = hashes_.find(key_of(exchange, rank, slot, outward));
    return found == hashes_.end() ? 0 : found->second;
  }

 private:
  using Key = std::pair<std::uint64_t, std::uint64_t>;

  static Key key_of(Index exchange, Rank rank, Index slot, bool outward) {
    return {std::uint64_t{exchange} << 32U | slot, 2 * static_cast<std::uint64_t>(rank) + (outward ? 1 : 0)};
  }

  absl::flat_hash_map<Key, std::uint64_t> hashes_;
};

}  // namespace foresim::grow
