// Gives what each part numbers by itself (functions, sites, files, communicators) its place in the trace.
//
// Ranks never compare notes about a communicator. It is known by its parent, its members and how many
// like it the rank has made before, and MPI's rule that all members make collective calls in the same
// order makes that the same on each.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <map>
#include <optional>
#include <tuple>

#include "collect/call_tree.hpp"

namespace foresim::collect {

// From one part's numbers to the trace's.
struct Numbering {
  struct Site {
    std::uint32_t function;
    std::uint32_t site;
    std::uint32_t place;        // differs for each function and address, even where the binary names no lines
    bool is_file_call = false;  // that waits for no other rank
  };
  struct Communicator {
    trace::CommunicatorId id;
    std::uint32_t first_peer;  // where among the members the part's peer 0 is
  };

  std::vector<Site> sites;
  std::vector<std::uint32_t> files;
  std::vector<std::uint32_t> binaries;
  std::vector<std::uint32_t> script_lines;
  std::vector<PathEnd> frames{1};
  std::vector<Communicator> communicators{{trace::world, 0}};
  absl::flat_hash_map<std::uint32_t, std::uint32_t> made_alike;  // by lineage
};

struct CommunicatorRecord {
  std::optional<Numbering::Communicator> parent;
  std::uint64_t tag = 0;
  std::vector<trace::Rank> local;  // none stands for the parent's groups
  std::vector<trace::Rank> remote;
  std::vector<trace::Dimension> grid;
};

class Catalogue {
 public:
  explicit Catalogue(trace::Definitions& definitions) : definitions_(definitions), call_tree_(definitions) {}

  const trace::Definitions& definitions() const { return definitions_; }
  CallTree& call_tree() { return call_tree_; }

  std::uint32_t add_function(const trace::Function& function);
  Numbering::Site add_site(const trace::Function& function, CodePlace place);
  std::uint32_t add_file(const std::string& path);
  void add_communicator(const CommunicatorRecord& record, Numbering& numbering);

 private:
  // Parent, tag, members and the size of the first group.
  using Lineage = std::tuple<std::optional<trace::CommunicatorId>, std::uint64_t, std::vector<trace::Rank>,
                             std::uint32_t>;

  trace::Definitions& definitions_;
  CallTree call_tree_;
  std::map<std::pair<std::string, trace::Kind>, std::uint32_t> functions_;
  // By a function and its place.
  std::map<std::tuple<std::uint32_t, CodePlace::Source, std::uint32_t, std::uint64_t>, std::uint32_t> places_;
  absl::flat_hash_map<std::string, std::uint32_t> files_;
  absl::flat_hash_map<Lineage, std::uint32_t> lineages_;
  absl::flat_hash_map<std::pair<std::uint32_t, std::uint32_t>, trace::CommunicatorId> communicators_;
};

}  // namespace foresim::collect
