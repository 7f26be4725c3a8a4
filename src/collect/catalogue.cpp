#include "collect/catalogue.hpp"

#include <algorithm>

namespace foresim::collect {
namespace {

// The value's place in the table, to which it is added if its key is new.
template <typename Index, typename Value>
std::uint32_t place_in(std::vector<Value>& table, Index& index, const typename Index::key_type& key,
                       const Value& value) {
  const auto [entry, added] = index.try_emplace(key, static_cast<std::uint32_t>(table.size()));
  if (added) table.push_back(value);
  return entry->second;
}

bool is_whole_world(const std::vector<trace::Rank>& members, trace::Rank ranks) {
  return std::ssize(members) == ranks && std::ranges::is_sorted(members);
}

}  // namespace

std::uint32_t Catalogue::add_function(const trace::Function& function) {
  return place_in(definitions_.functions, functions_, {function.name, function.kind}, function);
}

Numbering::Site Catalogue::add_site(const trace::Function& function, CodePlace place) {
  const std::uint32_t number = add_function(function);
  return {
      number, call_tree_.site_at(place),
      places_.try_emplace({number, place.source, place.number, place.address}, places_.size()).first->second};
}

std::uint32_t Catalogue::add_file(const std::string& path) {
  return place_in(definitions_.files, files_, path, path);
}

void Catalogue::add_communicator(const CommunicatorRecord& record, Numbering& numbering) {
  trace::Communicator communicator;
  std::uint32_t first_peer = 0;
  if (record.local.empty() && record.parent) {
    communicator = definitions_.communicators[record.parent->id];
    first_peer = record.parent->first_peer;
  } else if (record.remote.empty()) {
    if (!is_whole_world(record.local, definitions_.ranks)) communicator.members = record.local;
  } else {
    // Both sides must put the same group first.
    const bool local_first = record.local < record.remote;
    communicator.members = local_first ? record.local : record.remote;
    communicator.first_group = static_cast<std::uint32_t>(communicator.members.size());
    const std::vector<trace::Rank>& second = local_first ? record.remote : record.local;
    communicator.members.insert(communicator.members.end(), second.begin(), second.end());
    if (local_first) first_peer = communicator.first_group;
  }
  communicator.grid = record.grid;
  const std::optional parent = record.parent ? std::optional(record.parent->id) : std::nullopt;
  const std::uint32_t lineage =
      lineages_
          .try_emplace({parent, record.tag, communicator.members, communicator.first_group}, lineages_.size())
          .first->second;
  const trace::CommunicatorId id = place_in(definitions_.communicators, communicators_,
                                            {lineage, numbering.made_alike[lineage]++}, communicator);
  numbering.communicators.push_back({id, first_peer});
}

}  // namespace foresim::collect
