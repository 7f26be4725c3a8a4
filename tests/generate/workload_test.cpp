#include "generate/workload.hpp"

#include <map>
#include <set>

#include "generate/shuffle.hpp"
#include "support/property.hpp"
#include "support/refusal.hpp"
#include "trace/linker.hpp"

namespace foresim::generate {
namespace {

using std::chrono::milliseconds;
using testing::ElementsAre;
using testing::HasSubstr;

std::vector<trace::Call> calls_of(const Workload& workload, trace::Rank rank) {
  const auto source = make_source(workload);
  std::vector<trace::Call> calls;
  trace::Call call;
  for (const auto cursor = source->open(rank); cursor->next(call);) calls.push_back(call);
  return calls;
}

std::vector<trace::Rank> sent_to(const Workload& workload, trace::Rank rank) {
  std::vector<trace::Rank> peers;
  for (const trace::Call& call : calls_of(workload, rank)) {
    for (const trace::Operation& operation : call.operations) {
      if (operation.action == trace::Action::send) peers.push_back(operation.peer);
    }
  }
  return peers;
}

RC_GTEST_PROP(Patterns, SendWhatTheyPromiseAndAllOfItIsReceived, ()) {
  const std::int64_t n = *rc::gen::inRange(2, 40);
  const std::map<std::string, std::int64_t> messages{
      {"halo2d", 4 * n},   {"halo3d", 6 * n},    {"alltoall", 0},     {"allreduce", 0}, {"farm", 2 * (n - 1)},
      {"pipeline", n - 1}, {"pairs", n - n % 2}, {"tree-sum", n - 1}, {"checkpoint", 0}};
  for (const auto& [pattern, count] : messages) {
    const trace::Summary summary = trace::link(*make_source({pattern, n, 3, Bytes{100}}), nullptr);
    RC_ASSERT(summary.messages == static_cast<std::uint64_t>(3 * count));
    RC_ASSERT(summary.message_bytes.count() == 100 * summary.messages);
    RC_ASSERT(summary.unmatched_messages == 0U);
    RC_ASSERT(summary.io_write_bytes.count() ==
              static_cast<std::uint64_t>(pattern == "checkpoint" ? 300 * n : 0));
  }
}

RC_GTEST_PROP(Shuffle, IsUndoneByItsInverse, (std::uint64_t seed)) {
  const std::uint32_t size = *rc::gen::inRange(1U, 300U);
  const Shuffle shuffle(size, seed);
  for (std::uint32_t item = 0; item < size; ++item) {
    RC_ASSERT(shuffle.place_of(item) < size);
    RC_ASSERT(shuffle.item_at(shuffle.place_of(item)) == item);
  }
}

TEST(Patterns, AHaloIsPeriodicOnTheSquarestGrid) {
  EXPECT_THAT(sent_to({"halo2d", 12, 1}, 0), ElementsAre(1, 3, 4, 8));           // 4x3
  EXPECT_THAT(sent_to({"halo3d", 60, 1}, 0), ElementsAre(1, 4, 5, 15, 20, 40));  // 5x4x3
  EXPECT_THAT(sent_to({"halo2d", 1 << 20, 1}, 0), ElementsAre(1, 1023, 1024, 1023 * 1024));
}

TEST(Patterns, PairsChangeEachIterationAndWithTheSeed) {
  const std::vector<trace::Rank> partners = sent_to({"pairs", 1 << 20, 20}, 5);
  EXPECT_EQ(std::set(partners.begin(), partners.end()).size(), 20);
  EXPECT_NE(partners, sent_to({.pattern = "pairs", .ranks = 1 << 20, .iterations = 20, .seed = 2}, 5));
}

TEST(Patterns, APipelineFillsAndDrains) {
  // On a free network, 10 items pass 4 stages of 1 ms in 4 + 9 ms.
  EXPECT_EQ(trace::link(*make_source({"pipeline", 4, 10}), nullptr).runtime, milliseconds(13));
}

TEST(Patterns, ImbalanceSpreadsWorkEvenlyAroundItsMean) {
  const auto calls = calls_of({"allreduce", 4, 1000, Bytes{8}, milliseconds(100), 0.2}, 3);
  std::multiset<Duration> works;
  for (std::size_t i = 1; i <= 1000; ++i) works.insert(calls.at(i).work);
  EXPECT_NEAR(to_seconds(*works.begin()), 0.0805, 0.0005);
  EXPECT_NEAR(to_seconds(*std::next(works.begin(), 500)), 0.1, 0.002);
  EXPECT_NEAR(to_seconds(*works.rbegin()), 0.1195, 0.0005);
}

TEST(Patterns, WhatCannotBeIsRefusedWithItsMend) {
  const auto refused = [](const Workload& workload) { return refusal([&] { make_source(workload); }); };
  EXPECT_THAT(refused({"halo", 4}), HasSubstr("did you mean \"halo2d\"?"));
  EXPECT_THAT(refused({"farm", 1}), HasSubstr("--ranks from 2"));
  EXPECT_THAT(refused({"farm", 1L << 40}), HasSubstr("--ranks from 2 to 4194304"));
  EXPECT_THAT(refused({"farm", 4, 0}), HasSubstr("--iterations from 1"));
  EXPECT_THAT(refused({"farm", 4, 1, Bytes::max()}), HasSubstr("lower --bytes"));
  EXPECT_THAT(refused({"farm", 4, 1000, Bytes{}, std::chrono::hours(1)}), HasSubstr("lower --work"));
  EXPECT_THAT(refused({.pattern = "farm", .ranks = 4, .imbalance = 5}), HasSubstr("0.05 for 5%"));
}

}  // namespace
}  // namespace foresim::generate
