#include "pools/pool.hpp"

#include "support/lines.hpp"
#include "support/prediction.hpp"
#include "support/property.hpp"
#include "trace/linker.hpp"

namespace foresim::test {
namespace {

Duration ten_ms(int /*task*/) { return 10ms; }

// Rank 1 has a quarter of the others' speed.
const std::string one_slow = "[[nodes.groups]]\ncount = 1\n[[nodes.groups]]\ncount = 1\nspeed = 0.25\n";

TEST(Pool, ASlowWorkerGetsFewerTasks) {
  for (const bool asks_first : {false, true}) {
    for (const std::int32_t stop_tag : {0, 1}) {
      // 3.25 workers' speed does 130 tasks of 10 ms in 400 ms. The recorded deal gives the slow one 33, of 40
      // ms.
      Program program = spmd(5, task_pool(130, ten_ms, asks_first, stop_tag));
      const Prediction dealt = predict(program, one_slow);
      EXPECT_THAT(dealt.runtime_ms(), about(400));
      EXPECT_EQ(dealt.summary.diagnostics.back().name, "tasks_dealt");
      EXPECT_THAT(predict(program, one_slow, {.recorded_deal = true}).runtime_ms(), about(1320));
    }
  }
}

TEST(Pool, EqualSharesAndAStopLikeATaskAreStillAPool) {
  for (const bool asks_first : {false, true}) {
    Program program = spmd(5, task_pool(120, ten_ms, asks_first, 0));
    EXPECT_LT(predict(program, one_slow).runtime_ms(), 410);
  }
}

TEST(Pool, AMasterThatWaitsForAnyOfItsRequestsDealsToo) {
  Program program = spmd(5, [](Lines& job) {
    if (job.rank > 0) return task_pool(130, ten_ms)(job);
    for (int task = 0; task < 134; ++task) {
      const Rank worker = 1 + task % 4;
      if (task >= 4)
        job.at(1,
               {complete(task - 3),
                {.action = Action::candidate, .request = static_cast<trace::RequestId>(task)}},
               Kind::wait);
      job.at(2, {send(worker, 4_B, task < 130 ? 0 : 1)});
      if (task < 130) job.at(3, {as_request(task + 1, receive(worker))}, Kind::receive);
    }
  });
  const Prediction dealt = predict(program, one_slow);
  EXPECT_THAT(dealt.runtime_ms(), about(400));
  EXPECT_EQ(dealt.summary.unmatched_messages, 0);
}

Operation from_any(Rank rank) { return flagged(Flag::asked_any_source, receive(rank)); }

TEST(Pool, AFixedDealIsNoPool) {
  Program farm = spmd(5, [&](Lines& job) {
    for (int round = 0; round < 10; ++round) {
      if (job.rank > 0) job.at(1, {receive(0)}, Kind::receive).compute(1ms).at(2, {send(0, 8_B)});
      for (Rank worker = 1; job.rank == 0 && worker < 5; ++worker) job.at(3, {send(worker, 8_B)});
      for (Rank worker = 4; job.rank == 0 && worker > 0; --worker)
        job.at(4, {from_any(worker)}, Kind::receive);
    }
  });
  EXPECT_FALSE(pools::find_pool(farm.trace()));
}

Program clients_and_server(Duration before_asking, Duration after_answer) {
  return spmd(5, [&](Lines& job) {
    for (int round = 0; round < 10; ++round) {
      if (job.rank > 0)
        job.compute(before_asking)
            .at(1, {send(0, 8_B)})
            .at(2, {receive(0)}, Kind::receive)
            .compute(after_answer);
      for (Rank client = 1; job.rank == 0 && client < 5; ++client)
        job.at(3, {from_any(client)}, Kind::receive).at(4, {send(client, 8_B)});
    }
  });
}

TEST(Pool, AServerWhoseClientsHaveTheirOwnWorkIsNoPool) {
  EXPECT_FALSE(pools::find_pool(clients_and_server(1ms, 0ms).trace()));
  EXPECT_FALSE(pools::find_pool(clients_and_server(0ms, 1ms).trace()));
}

RC_GTEST_PROP(Pool, DealingKeepsAllWorkAndMessagesAndCanBeRepeated, ()) {
  const Rank ranks = *rc::gen::inRange(3, 9);
  const int rounds = *rc::gen::inRange(1, 4);
  const auto lengths =
      *rc::gen::container<std::vector<int>>(*rc::gen::inRange(2 * ranks, 60), rc::gen::inRange(1, 20));
  const Code pool = task_pool(
      static_cast<int>(lengths.size()), [&](int task) { return lengths[task] * 1ms; },
      *rc::gen::arbitrary<bool>());
  Program program = spmd(ranks, [&](Lines& job) {
    for (int round = 0; round < rounds; ++round) {
      pool(job);
      job.sum(6);
    }
  });
  const Prediction recorded = predict(program, star, {.recorded_deal = true});
  Prediction dealt = predict(program, star);
  RC_ASSERT(dealt.summary.diagnostics.back().name == "tasks_dealt");
  RC_ASSERT(dealt.summary.messages == recorded.summary.messages);
  RC_ASSERT(dealt.summary.message_bytes == recorded.summary.message_bytes);
  RC_ASSERT(dealt.summary.mean.compute == recorded.summary.mean.compute);
  RC_ASSERT(trace::link(dealt.trace, nullptr).unmatched_messages == 0U);
  RC_ASSERT(predict(dealt.trace, star).summary.runtime == dealt.summary.runtime);
}

}  // namespace
}  // namespace foresim::test
