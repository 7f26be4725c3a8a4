#include "sim/kernel/agenda.hpp"

#include <map>
#include <random>

#include "support/property.hpp"

namespace foresim::sim {
namespace {

RC_GTEST_PROP(Agenda, HandsOutItemsByTimeAndThenInTheOrderAdded, (std::uint32_t seed)) {
  std::mt19937_64 random(seed);
  Agenda<int> agenda;
  std::map<Duration, std::vector<int>> expected;
  for (int item = 0; item < 1000 || !expected.empty();) {
    for (auto more = 1 + random() % 40; more > 0 && item < 1000; --more) {
      const Duration time = agenda.now() + Duration{1 + (random() >> (12 + random() % 52))};
      agenda.add(time, item);
      expected[time].push_back(item++);
    }
    std::vector<int> due;
    RC_ASSERT(agenda.advance(due, [](const auto&) {}));
    RC_ASSERT(agenda.now().count() == expected.begin()->first.count());
    RC_ASSERT(due == expected.begin()->second);
    expected.erase(expected.begin());
  }
  std::vector<int> due;
  RC_ASSERT(!agenda.advance(due, [](const auto&) {}));
}

}  // namespace
}  // namespace foresim::sim
