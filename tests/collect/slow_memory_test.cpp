#include "collect/work/slow_memory.hpp"

#include <gtest/gtest.h>

namespace foresim::collect {
namespace {

// As multiples of what the usual rank has.
struct OddRank {
  double time = 1;
  double probe = 1;
  double bytes = 1;
};

double time_left_to(OddRank odd, OddRank rank_5 = {}) {
  SlowMemory memory;
  for (int rank = 0; rank < 8; ++rank) {
    const OddRank own = rank == 3 ? odd : rank == 5 ? rank_5 : OddRank{};
    memory.survey(
        {.rank = rank, .time = 5e7, .touched = 1e8 * own.bytes, .conditions = record::Condition::counted});
    for (int step = 0; step < 5; ++step)
      memory.survey({.rank = rank, .time = 1e7 * own.time, .memory_probe = 1e5 * own.probe});
  }
  memory.end_survey();
  const double usual = 1 / memory.slowness_of({.rank = 0});
  const double left = odd.time / memory.slowness_of({.rank = 3});
  EXPECT_NEAR(6 * usual + left + rank_5.time / memory.slowness_of({.rank = 5}), 6 + odd.time + rank_5.time,
              1e-9);
  return left / usual;
}

TEST(SlowMemory, ExcusesAsMuchAsTheProbesShow) {
  EXPECT_NEAR(time_left_to({.time = 1.18, .probe = 1.25}), 1, 1e-9);
  EXPECT_NEAR(time_left_to({.time = 1.32, .probe = 1.1}), 1.2, 1e-9);
}

// Rank 5's time grows as the cube root of its probes, so rank 3's may as their square root: 1.44 / 1.2.
TEST(SlowMemory, LearnsFromOtherSlowRanksHowFarTheWorkFollowsTheProbes) {
  EXPECT_NEAR(time_left_to({.time = 1.44, .probe = 1.44}, {.time = 1.1, .probe = 1.331}), 1.2, 1e-9);
}

TEST(SlowMemory, KeepsMorePassesOverTheSameBytes) { EXPECT_NEAR(time_left_to({.time = 1.2}), 1.2, 1e-9); }

TEST(SlowMemory, KeepsMoreBytesHoweverSlowTheMemory) {
  EXPECT_NEAR(time_left_to({.time = 1.3, .probe = 1.4, .bytes = 1.2}), 1.2, 1e-9);
}

TEST(SlowMemory, LeavesARankThatIsNoSlower) { EXPECT_NEAR(time_left_to({.probe = 1.3}), 1, 1e-9); }

}  // namespace
}  // namespace foresim::collect
