// Programs whose calls come from numbered lines, as a recording's do, written once for any number of ranks:
//
//   Program ring = spmd(8, [](Lines& job) { job.compute(1ms).at(1, {send(job.after(1), 8_B),
//   receive(job.after(-1))}); });
#pragma once

#include <functional>

#include "support/program.hpp"

namespace foresim::test {

class Lines {
 public:
  Lines(Program& program, Rank own_rank)
      : rank(own_rank), ranks(program.definitions().ranks), program_(program), script_(program[own_rank]) {}

  Rank rank;
  Rank ranks;

  Rank after(int shift) const { return (rank + shift % ranks + ranks) % ranks; }

  Lines& compute(Duration work) {
    script_.compute(work);
    return *this;
  }

  Lines& at(std::uint32_t line, std::vector<Operation> operations, Kind kind = Kind::send) {
    std::vector<trace::Site>& sites = program_.definitions().sites;
    while (sites.size() < line)
      sites.push_back({"main", "test.c", static_cast<std::uint32_t>(sites.size() + 1)});
    script_.next().site = line;
    script_.call(std::move(operations), kind);
    return *this;
  }

  Lines& start(std::uint32_t line, Operation operation) {
    open_.push_back(complete(++requests_));
    return at(line, {as_request(requests_, operation)});
  }

  Lines& wait_for_all(std::uint32_t line) { return at(line, std::exchange(open_, {}), Kind::wait); }
  Lines& sum(std::uint32_t line, Bytes bytes = 8_B) {
    return at(line, {collective(Collective::allreduce, bytes)}, Kind::collective);
  }

  trace::CommunicatorId communicator(const std::vector<Rank>& members) {
    const std::vector<trace::Communicator>& all = program_.definitions().communicators;
    const auto found = std::ranges::find(all, members, &trace::Communicator::members);
    return found == all.end() ? program_.add_communicator(members)
                              : static_cast<trace::CommunicatorId>(found - all.begin());
  }

  void finalize() { script_.finalize(); }
  std::uint32_t calls_so_far(std::uint32_t line) const {
    return static_cast<std::uint32_t>(
        std::ranges::count(program_.trace().calls(rank), line, &trace::Call::site));
  }
  trace::Definitions& definitions() { return program_.definitions(); }

 private:
  Program& program_;
  Program::Script script_;
  trace::RequestId requests_ = 0;
  std::vector<Operation> open_;
};

using Code = std::function<void(Lines&)>;

inline Program spmd(Rank ranks, const Code& code) {
  Program program(ranks);
  for (Rank rank = 0; rank < ranks; ++rank) {
    Lines job(program, rank);
    program[rank].call({}, Kind::init);
    code(job);
    job.finalize();
  }
  return program;
}

// A master that sends each worker a task, and then the next to whoever reports. The recorded deal goes round.
// Task number t takes `length(t)`.
inline Code task_pool(int tasks, const std::function<Duration(int)>& length, bool asks_first = false,
                      std::int32_t stop_tag = 1) {
  return [=](Lines& job) {
    const int workers = job.ranks - 1;
    const auto tag_of = [&](int task) { return task < tasks ? 0 : stop_tag; };
    const auto report_of = [](Rank worker) { return flagged(Flag::asked_any_source, receive(worker)); };
    for (int task = 0; job.rank == 0 && task < tasks + workers; ++task) {
      const bool is_first = task < workers && !asks_first;
      if (!is_first) job.at(1, {report_of(1 + task % workers)}, Kind::receive);
      job.at(is_first ? 2 : 3, {send(1 + task % workers, 4_B, tag_of(task))});
    }
    if (job.rank > 0 && asks_first) job.at(4, {send(0, 8_B)});
    for (int task = job.rank - 1; job.rank > 0; task += workers) {
      job.at(5, {receive(0, tag_of(task))}, Kind::receive);
      if (task >= tasks) break;
      job.compute(length(task)).at(4, {send(0, 8_B)});
    }
  };
}

}  // namespace foresim::test
