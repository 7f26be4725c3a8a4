#include <numeric>

#include "analysis/analysed.hpp"
#include "support/property.hpp"

namespace foresim::test {
namespace {

using analysis::Analysis;

template <typename Number>
Number pick(Number from, Number below) {
  return *rc::gen::resize(100, rc::gen::inRange(from, below));
}

// Whole microseconds plus a random few nanoseconds, so that no two paths are within `nudge` of each other.
Duration some_work() { return 1us * pick(1, 5000) + 1ns * pick(0, 1000); }
constexpr Duration nudge{100};

// Sizes that take 0, 0.2 and 2 ms, beside a latency of 1 ms.
constexpr std::array sizes{0_B, 20_kB, 200_kB};

struct Mix {
  bool requests = true;
  std::vector<Collective> collectives;
  bool pauses = false;
};

// All ranks play their parts of each step in the same order, so the program cannot deadlock.
Program some_program(const Mix& mix) {
  const Rank ranks = pick(2, 7);
  Program program(ranks);
  // A trace shows how long a size takes only where somebody has waited for one.
  for (const Bytes size : sizes) {
    program[0].compute(some_work()).call({send(1, size)}).call({receive(1)});
    program[1].call({receive(0)}).compute(some_work()).call({send(0, size)});
  }
  trace::RequestId request = 0;
  for (int step = pick(1, 30); step > 0; --step) {
    const Rank from = pick(0, ranks);
    const Rank to = (from + pick(1, ranks)) % ranks;
    const Bytes size = sizes.at(pick<std::size_t>(0, sizes.size()));
    const int kind = pick(0, 6);
    if (kind == 0 && !mix.collectives.empty()) {
      const Collective which = *rc::gen::elementOf(mix.collectives);
      for (Rank rank = 0; rank < ranks; ++rank)
        program[rank].compute(some_work()).call({collective(which, size + 8_B, from)}, Kind::collective);
    } else if (kind == 1 && mix.pauses) {
      Program::Script script = program[from];
      script.next().sleep = some_work();
      script.lasting(some_work()).call({{.action = Action::write, .bytes = size}}, Kind::io);
    } else if (kind <= 3 && mix.requests) {
      ++request;
      program[from].compute(some_work()).call({as_request(request, send(to, size))});
      program[from].compute(some_work()).call({complete(request)}, Kind::wait);
      program[to].compute(some_work()).call({as_request(request, receive(from))});
      program[to].compute(some_work()).call({complete(request)}, Kind::wait);
    } else {
      program[from].compute(some_work()).call({send(to, size)});
      program[to].compute(some_work()).call({receive(from)});
    }
  }
  for (Rank rank = 0; rank < ranks; ++rank) program[rank].compute(some_work()).finalize();
  return program;
}

const Mix everything{.collectives = {Collective::barrier, Collective::bcast, Collective::reduce,
                                     Collective::alltoall, Collective::scan},
                     .pauses = true};

std::string some_platform() {
  return *rc::gen::element(star, free_network, star + "[mpi]\neager_limit = '1kB'\nsend_overhead = '20us'",
                           star + "[mpi]\neager_limit = '1kB'\ntransport = 'tcp'\nprogress = 'in-calls'",
                           star + "[nodes]\ncount = 2\nscheduling = 'round-robin'\nspeed = 0.7");
}

bool nearly(Duration one, Duration other) { return std::chrono::abs(one - other) < 1ns; }

RC_GTEST_PROP(AnalysisProperty, ThePartsAddUpToTheRuntime, ()) {
  Program program = some_program(everything);
  Prediction run = predict(program, some_platform());
  const Analysis found = analysis::analyze(run.trace, run.summary);
  RC_ASSERT(found.runtime == run.summary.runtime);
  RC_ASSERT(found.mean == run.summary.mean);
  for (Rank rank = 0; rank < std::ssize(found.ranks); ++rank) {
    // Summed apart from the analysis, which fills a rank's missing time with waiting.
    trace::TimeSplit expected;
    Duration end{};
    for (const trace::Call& call : run.trace.calls(rank))
      expected += split_time(call, program.definitions().kind_of(call), std::exchange(end, call.end()));
    expected.wait += found.runtime - end;
    RC_ASSERT(found.ranks[rank].split == expected);
    RC_ASSERT(expected.total() == found.runtime);
  }
  RC_ASSERT(found.on_path.total() == found.runtime);
  Duration reached{};
  for (const analysis::PathStretch& stretch : found.critical_path)
    RC_ASSERT(stretch.begin >= std::exchange(reached, stretch.end));
  RC_ASSERT(reached == found.runtime);
}

RC_GTEST_PROP(AnalysisProperty, AllWaitingHasAStateAndACause, ()) {
  Program program = some_program(everything);
  const Analysis found = analyse_on(program.trace(), some_platform());
  RC_ASSERT(nearly(std::accumulate(found.waits.begin(), found.waits.end(), Duration{}), found.mean.wait));
  Duration caused{};
  for (const analysis::RankTime& rank : found.ranks) caused += rank.caused;
  RC_ASSERT(nearly(caused, found.mean.wait));
}

RC_GTEST_PROP(AnalysisProperty, TwoWindowsAddUpToTheWhole, ()) {
  Program program = some_program(everything);
  Prediction run = predict(program, some_platform());
  const Duration cut = run.summary.runtime / 100 * pick(1, 100);
  const Analysis whole = analysis::analyze(run.trace, run.summary);
  Analysis sum = analysis::analyze(run.trace, run.summary, {.end = cut});
  const Analysis rest = analysis::analyze(run.trace, run.summary, {.begin = cut});
  for (std::size_t rank = 0; rank < whole.ranks.size(); ++rank)
    RC_ASSERT((sum.ranks[rank].split += rest.ranks[rank].split) == whole.ranks[rank].split);
  RC_ASSERT((sum.on_path += rest.on_path) == whole.on_path);
}

RC_GTEST_PROP(AnalysisProperty, TheIdealRuntimeIsTheSimulatorsOnAFreeNetwork, ()) {
  Program program = some_program(
      {.collectives = {Collective::barrier, Collective::allreduce, Collective::alltoall}, .pauses = true});
  const Analysis found =
      analyse_on(program.trace(), *rc::gen::element(star, star + "[mpi]\neager_limit = '1kB'"));
  RC_ASSERT(found.ideal_runtime == predict(program, free_network).summary.runtime);
}

// The runtime after one call's work has been lengthened.
Duration nudged_runtime(const trace::MemoryTrace& run, const std::string& platform_text, Rank nudged_rank,
                        std::size_t nudged_call) {
  trace::MemoryTrace changed(run.definitions());
  for (Rank rank = 0; rank < run.definitions().ranks; ++rank) {
    for (std::size_t index = 0; index < run.calls(rank).size(); ++index) {
      trace::Call call = run.calls(rank)[index];
      if (rank == nudged_rank && index == nudged_call) call.work += nudge;
      changed.append(rank, call);
    }
  }
  return predict_plainly(changed, platform_text).summary.runtime;
}

void nudge_all_work(const Mix& mix, const std::string& platform_text) {
  Program program = some_program(mix);
  Prediction run = predict_plainly(program.trace(), platform_text);
  const Analysis found = analysis::analyze(run.trace, run.summary);
  Duration critical_work{};
  for (Rank rank = 0; rank < program.definitions().ranks; ++rank) {
    for (std::size_t index = 0; index < run.trace.calls(rank).size(); ++index) {
      const trace::Call& call = run.call(rank, index);
      if (call.work == Duration::zero()) continue;
      const bool on_path =
          std::ranges::any_of(found.critical_path, [&](const analysis::PathStretch& stretch) {
            return stretch.rank == rank && stretch.begin <= call.start - call.work &&
                   stretch.end >= call.start;
          });
      const Duration growth = nudged_runtime(run.trace, platform_text, rank, index) - found.runtime;
      RC_ASSERT(growth == (on_path ? nudge : Duration::zero()));
      critical_work += on_path ? call.work : Duration::zero();
    }
  }
  RC_ASSERT(critical_work == found.on_path.compute);
}

RC_GTEST_PROP(AnalysisProperty, LongerWorkLengthensTheRunOnTheCriticalPathAndNowhereElse, ()) {
  nudge_all_work({.pauses = true}, star);
}

// Where hops take time, a member that came just before the last can decide a collective's end.
RC_GTEST_PROP(AnalysisProperty, SoItDoesThroughCollectivesWhoseHopsTakeNoTime, ()) {
  nudge_all_work({.collectives = {Collective::barrier, Collective::allreduce, Collective::alltoall}},
                 free_network);
}

}  // namespace
}  // namespace foresim::test
