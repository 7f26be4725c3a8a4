#include "record/stacks/sample_buffer.hpp"

#include <gtest/gtest.h>

#include <memory>
#include <vector>

namespace foresim::record {
namespace {

TEST(SampleBuffer, KeepsSamplesEvenlySpreadOverAStretchThatOverfillsIt) {
  const auto buffer = std::make_unique<SampleBuffer>();
  for (std::uint32_t sample = 0; sample < 100'000; ++sample)
    buffer->add(sample % 2, std::vector(1 + sample % 30, Place::in_binary(sample / 25'000, sample)));
  std::array<double, 4> by_quarter{};
  double of_second_thread = 0;
  double all = 0;
  buffer->drain([&](std::uint32_t thread, std::span<const Place> stack) {
    EXPECT_EQ(stack.size(), 1 + stack.back().offset() % 30);
    ++by_quarter.at(stack.front().binary());
    of_second_thread += thread;
    ++all;
  });
  EXPECT_GT(all, 900);
  for (const double count : by_quarter) EXPECT_NEAR(count / all, 0.25, 0.05);
  EXPECT_NEAR(of_second_thread / all, 0.5, 0.05);
  EXPECT_FALSE(buffer->has_any());
}

}  // namespace
}  // namespace foresim::record
