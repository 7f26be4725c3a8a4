// Where each stretch's computing is spent, from the samples of all that are like it.
//
// Samples come milliseconds apart, so most stretches have one or none, and a profile of their own would be
// noise, which a replay would take for imbalance. Stretches between the same two call paths therefore share
// one. Those of one length, those of one rank among them, and then a single long stretch get their own only
// if their samples differ from the rest by more than chance.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <map>
#include <span>
#include <tuple>

#include "trace/definitions.hpp"

namespace foresim::collect {

class Profiles {
 public:
  struct Key {
    std::tuple<std::uint64_t, std::uint64_t, std::uint32_t> kind;  // the places of both calls, and a function
    Duration length{};
    trace::Rank rank = 0;
    std::uint64_t call = 0;  // among the rank's
  };

  // Each sample is a frame.
  void add(const Key& stretch, std::span<const std::uint32_t> samples);
  void end_samples(std::vector<trace::Profile>& profiles);
  // As Call::profile.
  std::uint32_t profile_of(const Key& stretch) const;

 private:
  using Counts = std::map<std::uint32_t, std::uint64_t>;  // by frame

  struct Group {
    Counts counts;  // with those of its parts
    std::map<std::uint64_t, Group> parts;
    std::uint32_t profile = 0;  // 0 if it has that of the group that it is part of
  };

  static void split_off(Group& group, Counts& rest, std::vector<trace::Profile>& profiles);
  static void give_profile(Group& group, const Counts& rest, std::vector<trace::Profile>& profiles);

  std::vector<Group> kinds_;
  absl::flat_hash_map<decltype(Key::kind), std::size_t> places_;
  std::size_t single_stretches_ = 0;
};

}  // namespace foresim::collect
