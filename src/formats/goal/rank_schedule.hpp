// Puts one rank's graph of tasks as posts and waits. Every message that is free to start is posted; then the
// first task in the file that is not waiting for an unstarted one has its prerequisites waited for.
//
// A rank waits for one thing at a time, so a task may start after a wait that it does not require. That is
// counted. Calcs that could run side by side on two CPUs, and a circle of requirements, are refused.
//
// With a `window`, tasks are scheduled in batches of so many, and memory does not follow the schedule's
// length. Where that could change the outcome, ReachesFar is thrown.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <cstdint>
#include <deque>
#include <queue>
#include <span>
#include <string>
#include <vector>

#include "formats/goal/statements.hpp"
#include "formats/import/imported_trace.hpp"

namespace foresim::formats::goal {

struct ReachesFar {};

class RankSchedule {
 public:
  RankSchedule(ImportedTrace& trace, const Lines& lines, trace::Rank rank, std::uint64_t window);

  void add_task(const Statement& statement);
  void add_requirement(const Statement& statement);
  // Returns the first task that waits for more than it requires, or nothing.
  std::string finish();

 private:
  using Index = std::uint64_t;  // among the rank's tasks, in the file's order

  struct Node {
    Task task;
    std::string label;
    std::uint64_t line = 0;
    trace::RequestId request = trace::no_request;
    std::uint64_t waited_as = 0;       // its place among the rank's waits, from 1
    std::uint64_t required_waits = 0;  // so many of the first waits are all among its ancestors
    std::uint64_t last_calc = 0;       // the latest calc among its ancestors and itself, from 1
    std::uint32_t unmet = 0;           // of its requirements
    std::uint32_t unstarted = 0;       // of its prerequisites
    bool started = false;
    bool done = false;
  };

  struct Requirement {
    Index dependent = 0;
    Index prerequisite = 0;
    bool of_start = false;
  };

  // The batch's requirements, grouped by one of their ends.
  struct Grouped {
    std::vector<Requirement> all;
    std::vector<std::size_t> ends;
    Index first = 0;

    void group(std::span<const Requirement> requirements, Index Requirement::*key, Index begin, Index end);
    std::span<const Requirement> of(Index index) const;
  };

  using Queue = std::priority_queue<Index, std::vector<Index>, std::greater<>>;

  Node& node(Index index) { return nodes_[index - first_kept_]; }
  Index end() const { return first_kept_ + nodes_.size(); }
  Index find(const std::string& label) const;
  std::string name_of(const Node& task) const;
  void schedule(Index stop);
  void forget_before(Index first);
  void classify(Index index);
  void start(Index index);
  void check_order(Index index);
  void release(Index index, bool by_start);
  bool wait_for_one_that_releases(Index blocked);
  void wait_for_prerequisites(Index blocked);
  void await(Index index);
  void emit(std::uint32_t function);

  ImportedTrace& trace_;
  const Lines& lines_;
  trace::Rank rank_;
  std::uint64_t window_;
  std::uint32_t isend_, irecv_, wait_, wait_all_;
  std::deque<Node> nodes_;
  Index first_kept_ = 0;
  Index first_unscheduled_ = 0;
  absl::flat_hash_map<std::string, Index> labels_;
  std::vector<Requirement> requirements_;
  Grouped by_dependent_, by_prerequisite_;
  Queue free_messages_, free_calcs_, blocked_;
  std::vector<trace::Operation> never_required_;
  std::vector<std::uint64_t> places_;
  std::uint64_t waits_ = 0;
  std::uint64_t calcs_ = 0;
  Node last_calc_;
  trace::RequestId last_request_ = trace::no_request;
  std::string first_held_;
  trace::Call call_;
};

}  // namespace foresim::formats::goal
