#include "sim/hardware/fabric/link_log.hpp"

#include <algorithm>

#include "random/random.hpp"

namespace foresim::sim {
namespace {

constexpr std::size_t most_logged_entries = std::size_t{1} << 17U;
// Slices of the whole run leave an entry for each, so doubling them always ends.
constexpr std::size_t most_logged_routes = most_logged_entries / 4;

constexpr auto precedes = [](const LinkLog::Entry& a, const LinkLog::Entry& b) {
  if (a.route != b.route) return a.route < b.route;
  return a.first != b.first ? a.first < b.first : a.last < b.last;
};

void merge_equal(std::vector<LinkLog::Entry>& entries) {
  if (!std::ranges::is_sorted(entries, precedes)) std::ranges::sort(entries, precedes);
  std::size_t kept = 0;
  for (const LinkLog::Entry& entry : entries) {
    if (kept > 0 && !precedes(entries[kept - 1], entry)) {
      entries[kept - 1].bytes += entry.bytes;
    } else {
      entries[kept++] = entry;
    }
  }
  entries.resize(kept);
}

}  // namespace

Signal LinkLog::watch(Bytes bytes, Signal arrived) {
  const Slot slot = under_way_.reuse();
  UnderWay& transfer = under_way_[slot];
  transfer.start = engine_.now();
  transfer.bytes = bytes;
  transfer.arrived = arrived;
  return on_arrived_(slot);
}

void LinkLog::set_route(Signal watched, platform::NodeId from, platform::NodeId to,
                        std::span<const platform::LinkId> links) {
  Route& route = under_way_[watched.subject].route;
  route.from = from;
  route.to = to;
  route.links.assign(links.begin(), links.end());
}

void LinkLog::arrive(Slot slot) {
  const UnderWay& transfer = under_way_[slot];
  if (is_kept()) {
    add(transfer.route,
        {0, transfer.start / contents_.slice, engine_.now() / contents_.slice, transfer.bytes});
    if (contents_.routes.size() > most_logged_routes) forget_nodes();
    if (contents_.entries.size() >= 2 * most_logged_entries) compact();
  }
  under_way_.release(slot);
  engine_.raise(transfer.arrived);
}

void LinkLog::add(const Route& route, Entry entry) {
  if (contents_.knows_nodes) return add(route.from, route.to, route.links, entry);
  for (const platform::LinkId& link : route.links) add(0, 0, {&link, 1}, entry);
}

void LinkLog::add(platform::NodeId from, platform::NodeId to, std::span<const platform::LinkId> links,
                  Entry entry) {
  std::uint64_t hash = draw(from, to);
  for (const platform::LinkId link : links) hash = draw(hash, link);
  const auto [found, added] = known_.try_emplace(hash);
  KnownRoute& known = found->second;
  if (added) {
    known.number = contents_.routes.size();
    contents_.routes.push_back({from, to, {links.begin(), links.end()}});
  }
  entry.route = known.number;
  std::vector<Entry>& entries = contents_.entries;
  if (known.latest_entry < entries.size()) {
    Entry& latest = entries[known.latest_entry];
    if (latest.route == entry.route && latest.first == entry.first && latest.last == entry.last) {
      latest.bytes += entry.bytes;
      return;
    }
  }
  known.latest_entry = entries.size();
  entries.push_back(entry);
}

void LinkLog::forget_nodes() {
  const Contents before = std::exchange(contents_, {.slice = contents_.slice, .knows_nodes = false});
  known_ = {};
  for (const Entry& entry : before.entries) {
    add(before.routes[entry.route], entry);
    if (contents_.routes.size() > most_logged_routes) {
      contents_ = {};
      known_ = {};
      return;
    }
  }
}

void LinkLog::compact() {
  for (merge_equal(contents_.entries); contents_.entries.size() > most_logged_entries;
       merge_equal(contents_.entries)) {
    contents_.slice *= 2;
    for (Entry& entry : contents_.entries) {
      entry.first /= 2;
      entry.last /= 2;
    }
  }
}

LinkLog::Contents LinkLog::take() {
  compact();
  return std::exchange(contents_, {});
}

}  // namespace foresim::sim
