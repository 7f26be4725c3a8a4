#include "collect/work/profiles.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>

namespace foresim::collect {
namespace {

constexpr std::size_t least_samples_of_a_single_stretch = 4;
constexpr std::size_t most_single_stretches = 1U << 16U;
// Of the statistic G, which chance takes past this once in 4,000 times.
constexpr double significant_difference = 13.4;

// From the widest group to the narrowest.
std::array<std::uint64_t, 3> groups_of(const Profiles::Key& stretch) {
  return {std::bit_width(static_cast<std::uint64_t>(stretch.length.count())),
          static_cast<std::uint64_t>(stretch.rank), stretch.call};
}

template <typename Counts>
double total_of(const Counts& counts) {
  double total = 0;
  for (const auto& [frame, count] : counts) total += static_cast<double>(count);
  return total;
}

double log_likelihood(double found, double of) {
  const auto term = [&](double count) { return count > 0 ? count * std::log(count / of) : 0; };
  return term(found) + term(of - found);
}

// Whether some frame's share of the part is not its share of the rest.
template <typename Counts>
bool stands_out(const Counts& part, const Counts& whole) {
  const double part_total = total_of(part);
  const double whole_total = total_of(whole);
  return std::ranges::any_of(whole, [&](const auto& entry) {
    const auto found = part.find(entry.first);
    const double in_part = found != part.end() ? static_cast<double>(found->second) : 0;
    const auto in_whole = static_cast<double>(entry.second);
    return 2 * (log_likelihood(in_part, part_total) +
                log_likelihood(in_whole - in_part, whole_total - part_total) -
                log_likelihood(in_whole, whole_total)) >
           significant_difference;
  });
}

}  // namespace

void Profiles::add(const Key& stretch, std::span<const std::uint32_t> samples) {
  const auto [place, added] = places_.try_emplace(stretch.kind, kinds_.size());
  if (added) kinds_.emplace_back();
  const bool is_long =
      samples.size() >= least_samples_of_a_single_stretch && ++single_stretches_ <= most_single_stretches;
  const auto groups = groups_of(stretch);
  Group* group = &kinds_[place->second];
  for (std::size_t level = 0;; group = &group->parts[groups[level++]]) {
    for (const std::uint32_t frame : samples) ++group->counts[frame];
    if (level == groups.size() - (is_long ? 0 : 1)) return;
  }
}

void Profiles::end_samples(std::vector<trace::Profile>& profiles) {
  for (Group& kind : kinds_) {
    Counts rest = kind.counts;
    split_off(kind, rest, profiles);
    give_profile(kind, rest, profiles);
  }
}

// What stays among the group's parts is what stands out, or has something inside it that does.
void Profiles::split_off(Group& group, Counts& rest, std::vector<trace::Profile>& profiles) {
  for (auto each = group.parts.begin(); each != group.parts.end();) {
    Group& part = each->second;
    if (stands_out(part.counts, group.counts)) {
      for (const auto& [frame, count] : part.counts) rest[frame] -= count;
      Counts own = part.counts;
      split_off(part, own, profiles);
      give_profile(part, own, profiles);
    } else {
      split_off(part, rest, profiles);
    }
    each = part.profile == 0 && part.parts.empty() ? group.parts.erase(each) : std::next(each);
  }
}

// If its parts have all of its samples, the stretches that have none may be like any of them.
void Profiles::give_profile(Group& group, const Counts& rest, std::vector<trace::Profile>& profiles) {
  trace::Profile& profile = profiles.emplace_back();
  for (const auto& [frame, count] : total_of(rest) > 0 ? rest : group.counts) {
    if (count > 0)
      profile.push_back({frame, static_cast<std::uint32_t>(std::min<std::uint64_t>(count, UINT32_MAX))});
  }
  group.profile = static_cast<std::uint32_t>(profiles.size());
  group.counts.clear();
}

std::uint32_t Profiles::profile_of(const Key& stretch) const {
  const auto place = places_.find(stretch.kind);
  if (place == places_.end()) return 0;
  const Group* group = &kinds_[place->second];
  std::uint32_t profile = group->profile;
  for (const std::uint64_t name : groups_of(stretch)) {
    const auto part = group->parts.find(name);
    if (part == group->parts.end()) break;
    group = &part->second;
    if (group->profile != 0) profile = group->profile;
  }
  return profile;
}

}  // namespace foresim::collect
