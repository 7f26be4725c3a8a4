#include "collect/work/profiles.hpp"

#include <gtest/gtest.h>

#include <functional>

namespace foresim::collect {
namespace {

using namespace std::chrono_literals;

Profiles::Key stretch_of(trace::Rank rank, std::uint64_t call, Duration length = 1ms) {
  return {{1, 2, 3}, length, rank, call};
}

class ProfilesTest : public testing::Test {
 protected:
  // Four ranks have 100 stretches each.
  void add_all(const std::function<std::vector<std::uint32_t>(trace::Rank, std::uint64_t)>& samples_of) {
    for (trace::Rank rank = 0; rank < 4; ++rank) {
      for (std::uint64_t call = 0; call < 100; ++call)
        profiles_.add(stretch_of(rank, call), samples_of(rank, call));
    }
  }

  trace::Profile profile_of(const Profiles::Key& stretch) {
    if (table_.empty()) profiles_.end_samples(table_);
    const std::uint32_t number = profiles_.profile_of(stretch);
    return number == 0 ? trace::Profile{} : table_.at(number - 1);
  }

  Profiles profiles_;
  std::vector<trace::Profile> table_;
};

TEST_F(ProfilesTest, RanksThatDifferByChanceShareOne) {
  add_all([](trace::Rank rank, std::uint64_t call) { return std::vector{call < 70U + 3 * rank ? 1U : 2U}; });
  EXPECT_EQ(profile_of(stretch_of(0, 99)), (trace::Profile{{1, 70 + 73 + 76 + 79}, {2, 102}}));
  EXPECT_EQ(profile_of(stretch_of(3, 500, 1us)), profile_of(stretch_of(0, 0)));
  EXPECT_EQ(profile_of({{7, 8, 9}, 1ms}), trace::Profile{});
}

TEST_F(ProfilesTest, AFunctionOfOneRankIsNotGivenToTheOthers) {
  add_all([](trace::Rank rank, std::uint64_t call) { return std::vector{rank == 2 && call < 15 ? 2U : 1U}; });
  EXPECT_EQ(profile_of(stretch_of(2, 50)), (trace::Profile{{1, 85}, {2, 15}}));
  EXPECT_EQ(profile_of(stretch_of(1, 5)), (trace::Profile{{1, 300}}));
}

TEST_F(ProfilesTest, LongStepsBetweenTheSameCallsHaveTheirOwn) {
  add_all([](trace::Rank, std::uint64_t) { return std::vector{1U}; });
  for (trace::Rank rank = 0; rank < 4; ++rank) profiles_.add(stretch_of(rank, 100, 8ms), std::vector{1U, 2U});
  EXPECT_EQ(profile_of(stretch_of(0, 100, 8ms)), (trace::Profile{{1, 4}, {2, 4}}));
  EXPECT_EQ(profile_of(stretch_of(0, 0)), (trace::Profile{{1, 400}}));
}

TEST_F(ProfilesTest, SoDoPhasesOfOneLength) {
  for (std::uint32_t call = 0; call < 2; ++call)
    profiles_.add(stretch_of(0, call, 1s), std::vector(250, call + 1));
  EXPECT_EQ(profile_of(stretch_of(0, 0, 1s)), (trace::Profile{{1, 250}}));
  EXPECT_EQ(profile_of(stretch_of(0, 1, 1s)), (trace::Profile{{2, 250}}));
}

}  // namespace
}  // namespace foresim::collect
