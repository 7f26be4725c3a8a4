#include <deque>

#include "grow/codes.hpp"
#include "grow/model.hpp"
#include "support/prediction.hpp"
#include "support/property.hpp"
#include "support/refusal.hpp"

namespace foresim::test {
namespace {

using Style = Stencil::Style;
using testing::HasSubstr;

// Every send waits for its receiver, so a wrong order deadlocks.
const std::string strict = "[network]\nbandwidth = '1GB/s'\nlatency = '5us'\n[mpi]\neager_limit = '256B'\n";

grow::Model learn(const Code& code, const std::vector<Rank>& counts, const grow::Hints& hints = {}) {
  std::deque<Program> programs;
  std::vector<trace::Source*> sources;
  sources.reserve(counts.size());
  for (const Rank ranks : counts) sources.push_back(&programs.emplace_back(spmd(ranks, code)).trace());
  return {sources, hints};
}

std::vector<std::pair<Rank, Rank>> pairs_in(const Prediction& run) {
  std::vector<std::pair<Rank, Rank>> pairs;
  for (Rank rank = 0; rank < run.trace.definitions().ranks; ++rank) {
    for (const trace::Call& call : run.trace.calls(rank)) {
      for (const Operation& operation : call.operations) {
        if (operation.action == Action::send || operation.action == Action::share_out)
          pairs.emplace_back(rank, operation.peer);
      }
    }
  }
  std::ranges::sort(pairs);
  return pairs;
}

// The same ranks send to the same ranks as often as in the real run, and it takes as long.
void expect_like_real(const Code& code, const std::vector<Rank>& counts, Rank ranks,
                      double tolerance = 0.05) {
  const grow::Model model = learn(code, counts);
  const auto trace = model.grow({.ranks = ranks});
  const Prediction grown = predict(*trace, strict);
  Program larger = spmd(ranks, code);
  const Prediction real = predict(larger, strict);
  EXPECT_EQ(grown.summary.messages, real.summary.messages);
  EXPECT_TRUE(pairs_in(grown) == pairs_in(real));
  EXPECT_EQ(grown.summary.unmatched_messages, 0);
  const auto bytes = static_cast<double>(real.summary.message_bytes.count());
  EXPECT_NEAR(static_cast<double>(grown.summary.message_bytes.count()), bytes, 0.01 * bytes);
  EXPECT_NEAR(in_ms(grown.summary.mean.compute) / in_ms(real.summary.mean.compute), 1, 0.05);
  EXPECT_NEAR(grown.runtime_ms() / real.runtime_ms(), 1, tolerance);
  EXPECT_THAT(trace->definitions().approximated, testing::IsEmpty());
}

TEST(Grow, GridsOfAnyAxesEdgesAndStyle) {
  for (const int axes : {1, 2, 3}) {
    for (const bool periodic : {false, true}) {
      for (const Style style : {Style::shifts, Style::requests, Style::even_first}) {
        SCOPED_TRACE(testing::Message()
                     << axes << " axes, periodic " << periodic << ", style " << static_cast<int>(style));
        expect_like_real(in_steps(3, {Stencil{axes, periodic, false, style}}), {8, 16, 32}, 128, 0.06);
      }
    }
  }
}

TEST(Grow, CornersGhostsAndOddExtents) {
  for (const bool periodic : {false, true}) {
    SCOPED_TRACE(periodic);
    expect_like_real(in_steps(3, {Stencil{3, periodic, true}}), {8, 16, 32}, 120);
    expect_like_real(in_steps(3, {Stencil{3, periodic, true}}), {8, 12, 27}, 125, 0.06);
    expect_like_real(in_steps(3, {Stencil{.axes = 2, .periodic = periodic, .ghosts = 40}}), {9, 16, 30}, 100);
  }
}

TEST(Grow, PipelinesKeepTheirDepth) { expect_like_real(in_steps(3, {pipeline}), {8, 16, 32}, 101); }

TEST(Grow, TreesGainLevels) {
  for (const Rank ranks : {128, 100}) {
    expect_like_real(in_steps(3, {tree_gather}), {8, 16, 32}, ranks);
    expect_like_real(in_steps(3, {heap_broadcast}), {8, 16, 32}, ranks);
    expect_like_real(in_steps(3, {dissemination}), {8, 16, 32}, ranks);
  }
  expect_like_real(in_steps(3, {recursive_doubling}), {8, 16, 32}, 128);
}

TEST(Grow, AllPairsStayAllPairs) {
  for (const Code& code : {Code(transpose_by_shifts), Code(transpose_by_pairs), Code(transpose_at_once)})
    expect_like_real(in_steps(3, {code}), {4, 8, 16}, 64);
}

TEST(Grow, AMasterServesEveryRankAlsoBesideAGrid) {
  expect_like_real(in_steps(3, {gather_by_hand}), {8, 16, 32}, 120);
  expect_like_real(in_steps(3, {Stencil{3, true}, gather_by_hand}), {8, 16, 32}, 128);
}

TEST(Grow, ARingTakesATurnForEachRank) { expect_like_real(in_steps(3, {systolic_ring}), {8, 16, 32}, 96); }

TEST(Grow, RowsAndColumnsBecomeThoseOfTheLargerGrid) {
  expect_like_real(in_steps(3, {rows_and_columns}), {8, 16, 32}, 128);
}

TEST(Grow, RolesKeepTheirProportionsOrTheirNumber) {
  // A rank that writes, three quarters of the others in a ring, and a quarter that sums among itself.
  const Code coupled = [](Lines& job) {
    const Rank ring = (job.ranks - 1) / 4 * 3;
    std::vector<Rank> summing;
    for (Rank rank = ring + 1; rank < job.ranks; ++rank) summing.push_back(rank);
    for (int step = 0; step < 3; ++step) {
      for (Rank rank = 1; job.rank == 0 && rank <= ring; ++rank) job.at(1, {receive(rank)}, Kind::receive);
      if (job.rank > ring) {
        job.compute(whole_work / std::ssize(summing))
            .at(2, {on(job.communicator(summing), collective(Collective::allreduce, 1_kB))},
                Kind::collective);
      } else if (job.rank > 0) {
        job.compute(whole_work / ring)
            .at(3, {send(job.rank % ring + 1, 1_kB), receive((job.rank + ring - 2) % ring + 1)})
            .at(4, {send(0, 8_B)});
      }
    }
  };
  expect_like_real(coupled, {9, 17, 33}, 129);
}

TEST(Grow, WeakScalingAndSerialWorkAreToldFromSharedWork) {
  expect_like_real(
      [](Lines& job) {
        for (int step = 0; step < 3; ++step)
          job.compute(5ms).at(1, {send(job.after(1), 9_kB), receive(job.after(-1))}).sum(2);
      },
      {4, 8, 16}, 128);
  expect_like_real(
      [](Lines& job) {
        job.compute(job.rank == 0 ? 500ms : 0ms)
            .at(1, {collective(Collective::bcast, 8_B, 0)}, Kind::collective);
        in_steps(3, {[](Lines& own) { own.sum(2); }})(job);
      },
      {8, 16, 32}, 128);
}

TEST(Grow, AnInterruptionOfOneRankShrinksWithTheWork) {
  const Code code =
      in_steps(10, {[calls = 0](Lines& job) mutable {
                 job.at(1, {send(job.after(1), 8_B), receive(job.after(-1))});
                 job.compute(job.ranks == 32 && job.rank == 9 && ++calls == 4 ? 200ms : 1us).sum(2);
               }});
  // 10 steps of 15 ms, and an eighth of the 200 ms.
  EXPECT_NEAR(predict(*learn(code, {8, 16, 32}).grow({.ranks = 256}), "").runtime_ms(), 175, 12);
}

TEST(Grow, RandomPartnersAreApproximatedAndNamed) {
  const grow::Model model = learn(in_steps(8, {random_pairs(1_MB)}), {8, 16, 32});
  const auto trace = model.grow({.ranks = 128});
  ASSERT_EQ(trace->definitions().diagnostics.size(), 1);
  EXPECT_THAT(trace->definitions().diagnostics.front().text, HasSubstr("MPI_Sendrecv at main (test.c:45)"));
  EXPECT_EQ(predict(*trace, strict).summary.messages, 8 * 128);
}

TEST(Grow, APartitionedMeshKeepsItsNeighboursNear) {
  // Bricks in a wall, numbered along a snake.
  const Code bricks = [](Lines& job) {
    const int width = balanced_grid(job.ranks, 2).extents[1];
    const auto place_of = [&](Rank rank) {
      return std::pair{rank / width,
                       rank / width % 2 == 0 ? 2 * (rank % width) : 2 * (width - rank % width) - 1};
    };
    for (Rank other = 0; other < job.ranks; ++other) {
      const int rows = std::abs(place_of(other).first - place_of(job.rank).first);
      const int columns = std::abs(place_of(other).second - place_of(job.rank).second);
      if (rows <= 1 && columns == 2 - rows) job.start(1, receive(other)).start(2, send(other, 5_kB));
    }
    job.wait_for_all(3);
  };
  const grow::Model model = learn(in_steps(3, {bricks}), {9, 16, 36});
  const auto trace = model.grow({.ranks = 144});
  Program real = spmd(144, in_steps(3, {bricks}));
  EXPECT_EQ(trace->growth().sites.at(0).pattern, "mesh");
  EXPECT_NEAR(static_cast<double>(predict(*trace, strict).summary.messages) /
                  static_cast<double>(predict(real, strict).summary.messages),
              1, 0.1);
}

Code with_lists_rebuilt(int steps) {
  return [steps](Lines& job) {
    job.compute(50ms).sum(1);
    // Each step's receive is posted in the step before.
    job.at(2, {as_request(1, receive(job.after(-1)))});
    for (int step = 1; step <= steps; ++step) {
      if (step % 20 == 0) job.compute(40ms).sum(3, 1_kB);
      job.compute(2ms)
          .at(4, {as_request(step + 1, receive(job.after(-1)))})
          .at(5, {send(job.after(1), 10_kB)})
          .at(6, {complete(step)}, Kind::wait);
    }
    job.at(7, {send(job.after(1), 10_kB)}).at(8, {complete(steps + 1)}, Kind::wait);
  };
}

TEST(Grow, StepsAreAddedAndLeftOutInWholeCycles) {
  const grow::Model model = learn(with_lists_rebuilt(100), {4});
  for (const int steps : {2000, 40, 777}) {
    Program longer = spmd(4, with_lists_rebuilt(steps));
    const Prediction real = predict(longer, strict);
    for (const double most_calls : {1e9, 100.0}) {
      const auto trace = model.grow({.ranks = 4, .steps = steps, .most_calls = most_calls});
      const Prediction grown = predict(*trace, strict);
      EXPECT_EQ(grown.summary.messages, real.summary.messages) << steps;
      // At most one rebuilding differs.
      EXPECT_NEAR(grown.runtime_ms(), real.runtime_ms(), 40.1) << steps;
      EXPECT_THAT(grown.summary.diagnostics,
                  testing::Not(testing::Contains(testing::Field(&Diagnostic::name, "unknown_requests"))));
      EXPECT_TRUE(steps < 100 || trace->definitions().repeat.calls.empty() == (most_calls > 100));
    }
  }
}

TEST(Grow, TasksGoToAnyNumberOfWorkers) {
  for (const bool asks_first : {false, true}) {
    const Code pool = task_pool(
        640, [](int task) { return (5 + task * 7 % 11) * 1ms; }, asks_first);
    const auto model = learn(pool, {5, 9, 17});
    const Prediction grown = predict(*model.grow({.ranks = 65}), strict);
    Program larger = spmd(65, pool);
    const Prediction real = predict(larger, strict);
    EXPECT_EQ(grown.summary.messages, real.summary.messages);
    EXPECT_EQ(grown.summary.diagnostics.back().name, "tasks_dealt");
    EXPECT_NEAR(grown.runtime_ms() / real.runtime_ms(), 1, 0.05);
  }
}

TEST(Grow, FilesAreSharedOutCopiedOrWrittenOnce) {
  const Code code = [](Lines& job) {
    const auto write = [&](std::uint32_t line, const std::string& name, Bytes bytes, Bytes offset) {
      std::vector<std::string>& files = job.definitions().files;
      if (std::ranges::count(files, name) == 0) files.push_back(name);
      const auto file = static_cast<std::uint32_t>(std::ranges::find(files, name) - files.begin());
      job.at(line, {{.action = Action::write, .file = file, .bytes = bytes, .offset = offset}}, Kind::io);
    };
    const Bytes part = 64_MB / job.ranks;
    job.compute(whole_work / job.ranks);
    write(1, "/data/all", part, part * job.rank);
    write(2, "/data/own" + std::to_string(job.rank), part, {});
    if (job.rank == 0) write(3, "/data/log", 1_kB, {});
  };
  const auto model = learn(code, {4, 8, 16});
  const Prediction grown = predict(*model.grow({.ranks = 64}), "");
  EXPECT_EQ(grown.summary.io_write_bytes, 128_MB + 1_kB);
  std::set<std::uint32_t> own_files;
  for (Rank rank = 0; rank < 64; ++rank) {
    EXPECT_EQ(grown.call(rank, 1).operations.at(0).offset, 1_MB * rank);
    own_files.insert(grown.call(rank, 2).operations.at(0).file);
  }
  EXPECT_EQ(own_files.size(), 64);
}

TEST(Grow, WhatCannotBeHadIsRefused) {
  const grow::Model stencil = learn(in_steps(3, {Stencil{2}}), {16});
  EXPECT_THAT(refusal([&] { stencil.grow({.ranks = 64, .grid = {4, 4, 4}}); }), HasSubstr("a grid of 4 x 4"));
  EXPECT_THAT(refusal([&] { stencil.grow({.ranks = 64, .grid = {4, 4}}); }), HasSubstr("does not hold 64"));
  EXPECT_EQ(stencil.grow({.ranks = 64, .grid = {32, 2}})->growth().grids.at(0).second, "32 x 2");
  EXPECT_THAT(stencil.grow({.ranks = 64})->growth().doubt, HasSubstr("one count of ranks"));
  const grow::Model once = learn(in_steps(1, {tree_gather}), {8});
  EXPECT_THAT(refusal([&] { once.grow({.ranks = 64, .steps = 10}); }), HasSubstr("no main loop"));
}

RC_GTEST_PROP(Grow, AnyMixtureRunsToItsEndAtAnySize, ()) {
  const std::vector<Code> all{Stencil{2},
                              Stencil{3, true, true},
                              Stencil{2, true, false, Style::shifts},
                              Stencil{1, false, false, Style::even_first},
                              Stencil{3, false, false, Style::even_first},
                              pipeline,
                              gather_by_hand,
                              tree_gather,
                              heap_broadcast,
                              recursive_doubling,
                              dissemination,
                              transpose_by_shifts,
                              transpose_by_pairs,
                              transpose_at_once,
                              systolic_ring,
                              rows_and_columns,
                              random_pairs(1_kB)};
  std::vector<Code> chosen;
  for (int left = *rc::gen::inRange(1, 4); left > 0; --left)
    chosen.push_back(all[*rc::gen::resize(100, rc::gen::inRange<std::size_t>(0, all.size()))]);
  const Rank recorded = *rc::gen::resize(100, rc::gen::inRange(2, 19));
  const grow::Model model = learn(in_steps(4, chosen), {recorded, std::max(recorded / 2, 2)});
  const auto trace =
      model.grow({.ranks = *rc::gen::resize(100, rc::gen::inRange(3, 50)), .steps = *rc::gen::inRange(2, 8)});
  const Prediction grown = predict(*trace, strict);
  RC_ASSERT(grown.summary.unmatched_messages == 0U);
}

}  // namespace
}  // namespace foresim::test
