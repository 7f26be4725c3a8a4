#include <random>

#include "support/prediction.hpp"
#include "support/property.hpp"
#include "trace/linker.hpp"

namespace foresim::test {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;

TEST(Replay, RuntimeLiesBetweenInitAndFinalize) {
  Program program(1);
  program[0].lasting(1s).call({act(Action::read, trace::no_rank, 5_kB)}, Kind::io);
  program[0].compute(1s).lasting(1s).call({}, Kind::init).compute(7ms).lasting(1s).finalize();
  program[0].compute(1s).lasting(1s).call({act(Action::write, trace::no_rank, 3_kB)}, Kind::io);
  const auto run = predict(program, star);
  EXPECT_EQ(run.summary.runtime, 7ms);
  EXPECT_EQ(run.summary.io_read_bytes, 5_kB);
  EXPECT_EQ(run.summary.io_write_bytes, 3_kB);
}

TEST(Replay, FileCallsAndUnmodelledOnesKeepTheirDurations) {
  Program program(1);
  program[0].lasting(3ms).call({act(Action::write, trace::no_rank, 1_MB)}, Kind::io);
  auto script = program[0];
  script.next().unmodelled = true;
  script.lasting(4ms).call({}, Kind::other);
  const auto run = predict(program, star);
  EXPECT_EQ(run.summary.runtime, 7ms);
  EXPECT_EQ(run.summary.mean.io, 3ms);
  EXPECT_EQ(run.summary.unmodelled_calls, 1);
  EXPECT_THAT(texts_of(run.summary.diagnostics), ElementsAre(HasSubstr("MPI_Comm_spawn (1)")));
}

TEST(Replay, PollingLastsUntilTheMessageComesAndKeepsTheWorkBetweenPolls) {
  Program program(2);
  program[0].call({send(1, 1_MB)});
  auto poller = program[1];
  poller.call({as_request(1, receive(0))});
  poller.next().count = 1000;
  poller.next().inner_work = 4ms;
  poller.lasting(1s)
      .call({as_request(1, act(Action::candidate, trace::no_rank))}, Kind::wait)
      .call({complete(1)});
  const auto run = predict(program, star + "[nodes]\nspeed = 0.5");
  EXPECT_THAT(run.end_ms(1, 1), about(8));
  EXPECT_THAT(run.runtime_ms(), about(11));
  EXPECT_EQ(run.summary.mean.compute, 4ms);
  EXPECT_EQ(run.summary.calls, 1003);
}

TEST(Replay, ADeadlockNamesItsRanksAndCalls) {
  Program program(3);
  program[0].call({send(1, 1_MB, 4)}).call({receive(1, 4)}).finalize();
  program[1]
      .call({as_request(1, send(0, 1_MB, 4))})
      .call({complete(1)}, Kind::wait)
      .call({receive(0, 4)})
      .finalize();
  program[2].finalize();
  EXPECT_THAT(predict(program, star).runtime_ms(), about(11));
  EXPECT_THAT(
      [&] { predict(program, star + "[mpi]\neager_limit = '64kB'"); },
      testing::ThrowsMessage<sim::Deadlock>(
          AllOf(HasSubstr("rank 0, call 0: MPI_Sendrecv (send 1.00 MB to rank 1, tag 4)"),
                HasSubstr("rank 1, call 1: MPI_Wait (request 1) waits for: send 1.00 MB to rank 0, tag 4"))));
}

TEST(Replay, ADeadlockNamesTheEagerLimitOnlyWhereItHoldsASend) {
  const auto deadlock_of = [](const Operation& operation, const std::string& keys) -> std::string {
    Program program(2);
    program[0].call({operation}).finalize();
    program[1].call({receive(0, 9)}).finalize();
    try {
      predict(program, star + "[mpi]\neager_limit = '64kB'\n" + keys);
    } catch (const sim::Deadlock& deadlock) {
      return deadlock.what();
    }
    return "";
  };
  EXPECT_THAT(deadlock_of(send(1, 1_MB), ""), AllOf(HasSubstr("64.0 kB"), HasSubstr("mpi.eager_limit")));
  EXPECT_THAT(deadlock_of(send(1, 2_kB), "[nodes]\ncores = 2\n[intranode]\neager_limit = '1kB'"),
              HasSubstr("intranode.eager_limit"));
  EXPECT_THAT(deadlock_of(receive(1), ""), AllOf(HasSubstr("rank 0"), testing::Not(HasSubstr("eager"))));
}

TEST(Replay, ATestedSendThatNeedsItsReceiverHereIsNoDeadlock) {
  Program program(2);
  for (const Rank rank : {0, 1}) {
    program[rank]
        .call({as_request(1, send(1 - rank, 1_MB))})
        .call({complete(1)}, Kind::wait)
        .call({receive(1 - rank)});
  }
  for (const char* name : {"MPI_Test", "MPI_Testall", "MPI_Request_get_status"}) {
    program.definitions().functions[static_cast<std::size_t>(Kind::wait)].name = name;
    const auto run = predict(program, star + "[mpi]\neager_limit = '64kB'");
    EXPECT_THAT(run.runtime_ms(), about(13));
    EXPECT_THAT(texts_of(run.summary.diagnostics), ElementsAre(HasSubstr("2 tests")));
  }
}

TEST(Replay, ACallGoesOnAfterAnOperationThatPollingCompletes) {
  Program program(2);
  program[0].call({send(1, 1_MB)});
  program[1].compute(20ms).call({act(Action::probe, 0), as_request(1, receive(0))}).call({complete(1)});
  EXPECT_THAT(predict(program, star + "[mpi]\neager_limit = '64kB'\nprogress = 'in-calls'").runtime_ms(),
              about(32));
}

TEST(Replay, ATraceThatWasCutShortReplaysAsFarAsItGoes) {
  Program program(2);
  program.definitions().complete = false;
  program[0].compute(5ms).call({send(1, 0_B)});
  program[1].call({receive(0)}).call({receive(0)});
  const auto run = predict(program, star);
  EXPECT_FALSE(run.summary.complete);
  EXPECT_TRUE(run.call(1, 1).unfinished);
  EXPECT_EQ(run.summary.early_end.ranks[1].call, 1);
  EXPECT_EQ(describe_awaited(run.summary.early_end.ranks[1]), "rank 0 to send");

  program[0].call({receive(1)});  // now it was a hang that ended the run
  EXPECT_THROW(predict(program, star), sim::Deadlock);
}

// Rounds of computing, then messages between random ranks or a collective.
Program random_program(std::uint32_t seed) {
  std::mt19937 random(seed);
  const auto ranks = static_cast<Rank>(2 + random() % 6);
  Program program(ranks);
  trace::RequestId request = 0;
  for (int round = 0; round < 6; ++round) {
    std::vector<std::vector<Operation>> posts(ranks);
    std::vector<std::vector<Operation>> waits(ranks);
    const auto post = [&](Rank rank, Operation operation) {
      posts[rank].push_back(as_request(++request, operation));
      waits[rank].push_back(complete(request));
    };
    for (auto messages = random() % 12; messages > 0; --messages) {
      const auto from = static_cast<Rank>(random() % ranks);
      const auto to = static_cast<Rank>((from + 1 + random() % (ranks - 1)) % ranks);
      const auto tag = static_cast<std::int32_t>(random() % 2);
      post(from, send(to, Bytes{1 + random() % (1U << random() % 21)}, tag));
      post(to, receive(from, tag));
    }
    const bool meets = random() % 3 == 0;
    for (Rank rank = 0; rank < ranks; ++rank) {
      program[rank].compute(1ns * (1 + random() % 9999999)).call(posts[rank]).compute(1us).call(waits[rank]);
      if (meets) program[rank].compute(1us).call({collective(Collective::allreduce, 8_B)}, Kind::collective);
    }
  }
  return program;
}

RC_GTEST_PROP(Replay, ConservesBytesAndKeepsLinksWithinTheirCapacity, (std::uint32_t seed)) {
  Program program = random_program(seed);
  const std::string pieces = "[mpi]\neager_limit = '10kB'\nsend_buffer = '50kB'\ntransport = 'tcp'\n";
  const auto whole = predict(program, star);
  const std::string storing = star + "switching = 'store-and-forward'\n";
  for (const std::string& platform : {star, star + pieces, storing + pieces}) {
    const auto run = predict(program, platform);
    Bytes carried;
    Bytes carried_whole;
    for (const trace::Load& load : run.summary.link_loads) {
      RC_ASSERT(load.utilisation <= 1.0);
      carried += load.bytes;
    }
    for (const trace::Load& load : whole.summary.link_loads) carried_whole += load.bytes;
    RC_ASSERT(carried.count() == carried_whole.count());
    // Each message crosses two links, and the allreduces add less than 2 kB.
    RC_ASSERT(carried.count() - 2 * run.summary.message_bytes.count() < 4000U);
    RC_ASSERT(run.summary.unmatched_messages == 0U);
    Duration work{};
    Duration last_end{};
    for (Rank rank = 0; rank < program.definitions().ranks; ++rank) {
      for (const trace::Call& call : program.trace().calls(rank)) work += call.work;
      last_end = std::max(last_end, run.trace.calls(rank).back().end());
    }
    RC_ASSERT(run.summary.mean.compute.count() == work.count() / program.definitions().ranks);
    RC_ASSERT(run.summary.runtime.count() == last_end.count());
  }
}

RC_GTEST_PROP(Replay, ASimulatedTraceSimulatesLikeItsOriginal, (std::uint32_t seed)) {
  Program program = random_program(seed);
  auto elsewhere = predict(program, "[network]\nbandwidth = '1Mbit/s'\n[nodes]\nspeed = 3");
  const auto direct = predict(program, star);
  const auto again = predict(elsewhere.trace, star);
  for (Rank rank = 0; rank < program.definitions().ranks; ++rank) {
    RC_ASSERT(again.trace.calls(rank) == direct.trace.calls(rank));
  }
}

RC_GTEST_PROP(Replay, FindsTheLinksAndWaitsThatTheLinkerDoes, (std::uint32_t seed)) {
  // With no eager messages, since the linker cannot know that a send did not need its receiver.
  Program program = random_program(seed);
  auto run = predict(program, star + "[mpi]\neager_limit = '0B'");
  trace::MemoryTrace linked(run.trace.definitions());
  trace::link(run.trace, &linked);
  for (Rank rank = 0; rank < program.definitions().ranks; ++rank) {
    RC_ASSERT(linked.calls(rank) == run.trace.calls(rank));
  }
}

}  // namespace
}  // namespace foresim::test
