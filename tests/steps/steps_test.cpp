#include "steps/steps.hpp"

#include "steps/unrolled.hpp"
#include "support/lines.hpp"
#include "support/prediction.hpp"
#include "support/property.hpp"

namespace foresim::test {
namespace {

std::optional<steps::Steps> steps_of(Rank ranks, const Code& code) {
  Program program = spmd(ranks, code);
  Prediction run = predict(program, "");
  return steps::find_steps(run.trace, run.summary);
}

std::uint64_t count_of(Rank ranks, const Code& code) {
  return steps_of(ranks, code).value_or(steps::Steps{}).count;
}

void swap_halo(Lines& job, std::uint32_t line, Bytes bytes = 1_kB) {
  for (const int side : {1, -1}) job.at(line, {send(job.after(side), bytes), receive(job.after(-side))});
}

TEST(Steps, TellsStartUpFromTheLoopAndItsEnding) {
  const std::optional<steps::Steps> found = steps_of(4, [](Lines& job) {
    for (int word = 0; word < 500; ++word)
      job.at(1, {collective(Collective::bcast, 4_B, 0)}, Kind::collective);
    job.compute(70ms);
    for (int step = 0; step < 50; ++step) swap_halo(job.compute(2ms), 2);
    job.compute(30ms).sum(3);
  });
  EXPECT_EQ(found, (steps::Steps{50, 2ms, 70ms}));
  // 70 ms, 2,000 steps of 2 ms, and 30 ms.
  EXPECT_DOUBLE_EQ(found.value_or(steps::Steps{}).runtime_with(2000, 200ms), 4.1);
}

RC_GTEST_PROP(Steps, WhatComesEverySoManyStepsIsPartOfTheLoop, ()) {
  const int cycle = *rc::gen::inRange(4, 26);
  const int count = cycle * *rc::gen::inRange(3, 6);
  const std::optional<steps::Steps> found = steps_of(*rc::gen::inRange(2, 7), [&](Lines& job) {
    for (int step = 1; step <= count; ++step) {
      if (step % cycle == 0) swap_halo(job.compute(5ms), 1, 9_kB);
      swap_halo(job.compute(1ms), 2);
      if (step % 50 == 0) job.sum(3);
    }
  });
  RC_ASSERT(found.has_value() && found->count == static_cast<std::uint64_t>(count));
  RC_ASSERT(std::abs(in_ms(found->step) / (1 + 5.0 / cycle) - 1) < 0.06);
}

TEST(Steps, ListsThatAreRebuiltWhenRanksVoteForItAreNoOuterLoop) {
  EXPECT_EQ(count_of(4,
                     [](Lines& job) {
                       for (int step = 1, next = 7; step <= 100; ++step) {
                         job.sum(1, 4_B);
                         if (step == next) swap_halo(job.compute(4ms), 2);
                         next += step == next ? 6 + step % 5 : 0;
                         swap_halo(job.compute(1ms), 3);
                         job.sum(4);
                       }
                     }),
            100);
}

TEST(Steps, ASolverARingAndStagesLieInsideAStep) {
  EXPECT_EQ(count_of(4,
                     [](Lines& job) {
                       for (int step = 0; step < 6; ++step) {
                         swap_halo(job.compute(3ms), 1);
                         for (int turn = 0; turn < 30 + step * 7 % 5; ++turn) {
                           swap_halo(job.compute(1ms), 2);
                           job.sum(3);
                         }
                       }
                     }),
            6);
  EXPECT_EQ(count_of(12,
                     [](Lines& job) {
                       for (int step = 0; step < 5; ++step) {
                         for (int turn = 1; turn < job.ranks; ++turn)
                           job.compute(1ms).at(1, {send(job.after(1), 1_kB), receive(job.after(-1))});
                         job.sum(2);
                       }
                     }),
            5);
  EXPECT_EQ(count_of(4,
                     [](Lines& job) {
                       for (int step = 0; step < 20; ++step) {
                         for (int stage = 0; stage < 3; ++stage) swap_halo(job.compute(1ms), 1);
                         job.sum(2);
                       }
                     }),
            20);
}

TEST(Steps, OneLongStepDoesNotHideTheLoop) {
  EXPECT_EQ(count_of(4,
                     [](Lines& job) {
                       for (int step = 0; step <= 100; ++step) {
                         swap_halo(job.compute(step == 30 ? 80ms : 1ms), 1);
                         if (step % 50 == 0) job.sum(2);
                       }
                     }),
            101);
}

TEST(Steps, TheSlowestRankSetsThePaceOfThoseThatRunAhead) {
  const std::optional<steps::Steps> found = steps_of(4, [](Lines& job) {
    for (int step = 0; step < 30; ++step) {
      if (job.rank > 0) job.at(1, {receive(job.rank - 1)}, Kind::receive);
      job.compute(job.rank == 3 ? 3ms : 1ms);
      if (job.rank < 3) job.at(2, {send(job.rank + 1, 8_B)});
    }
  });
  EXPECT_EQ(found.value_or(steps::Steps{}).step, 3ms);
}

TEST(Steps, ALoopLongerThanAWindowIsCountedToItsEnd) {
  EXPECT_EQ(count_of(1,
                     [](Lines& job) {
                       for (int step = 0; step < 70000; ++step) job.compute(1us).sum(1).sum(2);
                     }),
            70000);
}

TEST(Steps, AProgramWithoutALoopHasNone) {
  EXPECT_EQ(steps_of(4,
                     [](Lines& job) {
                       for (int word = 0; word < 20; ++word) job.sum(1);
                       job.compute(1s).sum(2);
                     }),
            std::nullopt);
}

// Its second and third steps are held once for `passes`.
Program folded_ring(std::uint64_t passes) {
  Program program = spmd(4, [](Lines& job) {
    for (int step = 0; step < 4; ++step)
      job.compute(step == 2 ? 3ms : 1ms)
          .start(1, receive(job.after(-1)))
          .start(2, send(job.after(1), 100_kB))
          .wait_for_all(3);
  });
  program.definitions().repeat = {passes, 2, std::vector<trace::RepeatedCalls>(4, {4, 10, 4})};
  return program;
}

TEST(Repeat, UnrollsWithNewRequests) {
  Program program = folded_ring(3);
  steps::Unrolled unrolled(program.trace(), 3);
  std::vector<trace::RequestId> completed;
  trace::Call call;
  for (const auto cursor = unrolled.open(1); cursor->next(call);) {
    if (call.site == 3) completed.push_back(call.operations.back().request);
  }
  EXPECT_THAT(completed, testing::ElementsAre(2, 4, 6, 8, 10, 12, 14, 16));
}

TEST(Repeat, SkippedStepsCountInEveryTotal) {
  // A step is its work, 1 ms of latency and 1 ms for 100 kB; so a pass takes 8 ms, and the other two steps 6
  // ms.
  Program program = folded_ring(1000000);
  const platform::Platform platform = platform::parse("ideal = true\n" + star, "test.toml");
  sim::Simulation simulation(program.trace(), platform, {});
  const trace::Summary summary = simulation.run(nullptr);
  EXPECT_NEAR(in_ms(summary.runtime), 8000006, 1e-3);
  EXPECT_NEAR(in_ms(summary.mean.compute), 4000002, 1e-3);
  EXPECT_EQ(summary.messages, 4 * 2000002);
  EXPECT_EQ(summary.message_bytes, 100_kB * summary.messages);
  EXPECT_GT(simulation.skipped_steps(), 1900000);
  EXPECT_EQ(summary.diagnostics.back().name, "steps_skipped");
}

}  // namespace
}  // namespace foresim::test
