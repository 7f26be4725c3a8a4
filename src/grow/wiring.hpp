// The peers that a grown rank has for an end of its model. There may be several for one, or none, and the two
// sides of a message always agree on it.
#pragma once

#include "grow/imitation.hpp"
#include "grow/signatures.hpp"

namespace foresim::grow {

// Each pattern has its own, and then ever safer and rougher ones to fall back on.
enum class Rule : std::uint8_t {
  displaced,   // the neighbour at the same displacement
  mirrored,    // the neighbours that imitate the recorded peer
  shifted,     // each recorded shift of the position stands for some of the grown ones
  flipped,     // likewise with the bits that differ
  all_images,  // all that imitate the recorded peer
  star,
  tree,   // the cursor makes its calls anew
  copied  // the nth imitator of one rank with the nth of the other
};

class Wiring {
 public:
  // All three must outlive it.
  Wiring(const Example& example, const Signatures& signatures, const Imitation& imitation);

  // `end` is one of the rank's model. peer() takes the numbers below fan(), and may give no_rank.
  int fan(Rank rank, End end) const;
  Rank peer(Rank rank, End end, int number) const;
  // By which that peer's message is larger than the recorded one, beyond its kind's factor.
  double relative_size(End end, int number) const;
  // A rank that imitates a star's hub, and is not the hub, does the opposite of what that does for its first
  // spoke.
  bool is_reversed(Rank rank, End end) const;

  // Calls in a row whose ends share this are repeated together, once for each peer. With 0, a call takes all
  // its peers at once.
  std::uint64_t block_of(Rank rank, End end) const;

  Rule rule_of(Index exchange) const { return wires_[exchange].rule; }
  bool is_approximated(Index exchange) const;
  // Takes the next rule. Returns whether there was one.
  bool fall_back(Index exchange);
  void start_again();

 private:
  struct Wire {
    Rule rule = Rule::copied;
    std::vector<std::vector<int>> rounds;  // by recorded shift, bits or round, the grown shifts or bits
    std::vector<int> first_spokes;         // a star's: the imitators of its first spoke, and the hub's others
    int first_spoke = 0;
    double seams = 0;  // a mesh's: the share of its edges that also join one copy to another
  };

  const Pattern& pattern_of(End end) const { return structure_.patterns[recording_.note(end).exchange]; }
  void choose(Index exchange);
  void set_rule(Index exchange, Rule rule);
  void prepare_rounds(Index exchange);
  void prepare_star(Index exchange);
  double peers_an_end(Index exchange) const;
  bool agrees(Rank rank, End end, Rank peer, Index their_slot) const;

  Axes two_sided_axes(End end) const;
  Rank neighbour(Rank rank, End end, int number) const;
  const std::vector<int>& rounds_of(End end) const;
  Rank partner_in_round(Rank rank, End end, int number) const;
  std::span<const int> star_peers(Rank rank, End end) const;
  std::span<const int> images_of_peer(End end) const;
  Rank copy_of_peer(Rank rank, End end, int number) const;

  const Recording& recording_;
  const Structure& structure_;
  const Signatures& signatures_;
  const Imitation& imitation_;
  const Layout& recorded_;
  const Layout& grown_;
  bool is_unchanged_;
  std::vector<Wire> wires_;  // by exchange
};

}  // namespace foresim::grow
