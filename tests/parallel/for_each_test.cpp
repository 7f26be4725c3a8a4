#include "parallel/for_each.hpp"

#include <gmock/gmock.h>

#include <atomic>
#include <cstdlib>
#include <latch>
#include <thread>

#include "errors/memory.hpp"

namespace foresim::parallel {
namespace {

using testing::Each;

class ForEach : public testing::Test {
  void SetUp() override { setenv("FORESIM_THREADS", "3", 1); }
  void TearDown() override { unsetenv("FORESIM_THREADS"); }
};

TEST_F(ForEach, RunsEachTaskOnceAndSeveralAtATime) {
  std::latch together(3);
  std::vector<int> runs(100);
  for_each(runs.size(), 0, [&](std::size_t index) {
    if (index < 3) together.arrive_and_wait();
    ++runs[index];
  });
  EXPECT_THAT(runs, Each(1));
}

TEST_F(ForEach, ThrowsTheFirstTasksErrorEvenIfALaterOneFailsSooner) {
  std::latch later_has_failed(1);
  const auto task = [&](std::size_t index) {
    if (index == 0) later_has_failed.wait();
    if (index == 1) later_has_failed.count_down();
    throw std::runtime_error(std::to_string(index));
  };
  EXPECT_THAT([&] { for_each(50, 0, task); }, testing::ThrowsMessage<std::runtime_error>("0"));
}

TEST_F(ForEach, RunsTasksThatFillTheMemoryInTurn) {
  std::vector<std::thread::id> threads(20);
  for_each(threads.size(), free_memory(), [&](std::size_t index) {
    std::this_thread::sleep_for(std::chrono::milliseconds{1});
    threads[index] = std::this_thread::get_id();
  });
  EXPECT_THAT(threads, Each(std::this_thread::get_id()));
}

TEST_F(ForEach, RunsATaskAgainAloneThatRanOutOfMemory) {
  std::vector<int> runs(10);
  for_each(runs.size(), 0, [&](std::size_t index) {
    if (++runs[index] == 1 && index == 2) throw OutOfMemory("too little");
  });
  EXPECT_THAT(runs, testing::ElementsAre(1, 1, 2, 1, 1, 1, 1, 1, 1, 1));
  EXPECT_THROW(for_each(4, 0, [](std::size_t) { throw std::bad_alloc(); }), std::bad_alloc);
}

TEST_F(ForEach, StartsNoThreadsInsideATask) {
  std::atomic<int> elsewhere = 0;
  for_each(3, 0, [&](std::size_t) {
    for_each(10, 0, [&, own = std::this_thread::get_id()](std::size_t) {
      std::this_thread::sleep_for(std::chrono::milliseconds{1});
      if (std::this_thread::get_id() != own) ++elsewhere;
    });
  });
  EXPECT_EQ(elsewhere, 0);
}

TEST_F(ForEach, RefusesACountOfThreadsThatIsNone) {
  setenv("FORESIM_THREADS", "0", 1);
  EXPECT_THROW(most_threads(), InputError);
}

}  // namespace
}  // namespace foresim::parallel
