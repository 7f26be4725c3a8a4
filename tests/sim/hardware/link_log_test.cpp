#include "sim/hardware/fabric/link_log.hpp"

#include <gtest/gtest.h>

#include <array>

namespace foresim::sim {
namespace {

using namespace std::chrono_literals;

// Transfer n goes from node n % senders over that node's link, of so many, and arrives after n microseconds.
LinkLog::Contents log_of(std::uint32_t transfers, std::uint32_t senders, std::uint32_t links) {
  Engine engine;
  LinkLog log(engine);
  for (std::uint32_t number = 0; number < transfers; ++number) {
    const Signal watched = log.watch(Bytes{10}, {});
    log.set_route(watched, number % senders, senders, std::array{number % senders % links});
    engine.at(number * 1us, watched);
  }
  engine.run();
  return log.take();
}

Bytes bytes_in(const LinkLog::Contents& log) {
  Bytes all;
  for (const LinkLog::Entry& entry : log.entries) all += entry.bytes;
  return all;
}

TEST(LinkLogTest, FewTransfersKeepTheirOwnTimes) {
  const LinkLog::Contents log = log_of(3, 1, 1);
  ASSERT_EQ(log.entries.size(), 3);
  EXPECT_EQ(log.entries[2].last * log.slice, 2us);
}

TEST(LinkLogTest, ManyShareLongerSlicesAndLoseNoByte) {
  // 300 ms in slices of 2.048 us would be 146,485 entries, which is too many.
  const LinkLog::Contents log = log_of(300'000, 1, 1);
  EXPECT_EQ(log.slice, 4096ns);
  EXPECT_EQ(bytes_in(log), Bytes{3'000'000});
}

TEST(LinkLogTest, TooManyRoutesLeaveTheLinksAndTooManyLinksNothing) {
  const LinkLog::Contents by_link = log_of(40'000, 40'000, 7);
  EXPECT_FALSE(by_link.knows_nodes);
  EXPECT_EQ(by_link.routes.size(), 7);
  EXPECT_EQ(bytes_in(by_link), Bytes{400'000});
  EXPECT_EQ(log_of(40'000, 40'000, 40'000).slice, 0s);
}

}  // namespace
}  // namespace foresim::sim
