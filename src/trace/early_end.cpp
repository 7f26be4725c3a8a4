#include "trace/early_end.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "trace/names.hpp"

namespace foresim::trace {
namespace {

constexpr std::size_t most_place_lines = 8;

std::string describe_position(const LastPlace& place) {
  switch (place.state) {
    case LastPlace::State::no_call: break;
    case LastPlace::State::after_call: return "outside MPI, after " + place.where;
    case LastPlace::State::in_call: return "in " + place.where;
    case LastPlace::State::polling: return "polling with " + place.where;
    case LastPlace::State::finalizing: return "done, at " + place.where;
  }
  return "no call was recorded";
}

struct RanksAlike {
  std::vector<Rank> ranks;
  bool await_the_same = true;
};

std::vector<RanksAlike> group_places(const EarlyEnd& end, bool by_awaited) {
  std::vector<RanksAlike> groups;
  std::map<std::tuple<std::string, LastPlace::Awaits, std::string>, std::size_t> known;
  for (Rank rank = 0; rank < std::ssize(end.ranks); ++rank) {
    const LastPlace& place = end.ranks[rank];
    const auto [found, added] = known.try_emplace(
        {describe_position(place), place.awaits, by_awaited ? describe_awaited(place) : ""}, groups.size());
    RanksAlike& group = added ? groups.emplace_back() : groups[found->second];
    group.ranks.push_back(rank);
    group.await_the_same &= place.awaited == end.ranks[group.ranks.front()].awaited;
  }
  std::stable_partition(groups.begin(), groups.end(), [&](const RanksAlike& group) {
    return end.ranks[group.ranks.front()].awaits == LastPlace::Awaits::nothing;
  });
  return groups;
}

std::string describe_group(const EarlyEnd& end, const RanksAlike& group) {
  const LastPlace& first = end.ranks[group.ranks.front()];
  std::string line = fmt::format("{}: {}", name_ranks(group.ranks), describe_position(first));
  if (first.awaits == LastPlace::Awaits::nothing) return line;
  if (group.await_the_same) return fmt::format("{}, waiting for {}", line, describe_awaited(first));
  return fmt::format("{}, each waiting for others, as rank {} is for {}", line, group.ranks.front(),
                     describe_awaited(first));
}

}  // namespace

std::string describe_awaited(const LastPlace& place) {
  std::string who = place.awaited.empty() ? "any rank" : name_ranks(place.awaited);
  if (!place.awaited.empty() && place.awaited_count > place.awaited.size())
    who = fmt::format("{} ranks, from rank {} on,", place.awaited_count, place.awaited.front());
  if (place.awaits_any && place.awaited_count > 1) who.insert(0, "one of ");
  switch (place.awaits) {
    case LastPlace::Awaits::nothing: break;
    case LastPlace::Awaits::send: return who + " to send";
    case LastPlace::Awaits::receive: return who + " to receive";
    case LastPlace::Awaits::collective: return who + " to join";
  }
  return {};
}

std::vector<std::string> describe_places(const EarlyEnd& end) {
  std::vector<RanksAlike> groups = group_places(end, true);
  if (groups.size() > most_place_lines) groups = group_places(end, false);
  std::vector<std::string> lines;
  std::size_t left = end.ranks.size();
  for (const RanksAlike& group : groups) {
    if (lines.size() == most_place_lines) break;
    lines.push_back(describe_group(end, group));
    left -= group.ranks.size();
  }
  if (left > 0) lines.push_back(fmt::format("{} more elsewhere, which foresim info lists", left));
  return lines;
}

}  // namespace foresim::trace
