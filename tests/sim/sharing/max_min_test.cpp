#include "sim/sharing/max_min.hpp"

#include <algorithm>
#include <limits>
#include <map>
#include <numeric>
#include <random>

#include "sim/sharing/shared_links.hpp"
#include "support/property.hpp"

namespace foresim::sim {
namespace {

using Route = std::vector<MaxMin::LinkId>;
using Routes = std::map<std::uint32_t, Route>;

// The textbook's way: raise all rates together, and stop the flows of each link as it fills.
std::map<std::uint32_t, double> solve_from_scratch(std::vector<double> spare, Routes rising) {
  std::map<std::uint32_t, double> rates;
  while (!rising.empty()) {
    std::vector<int> users(spare.size());
    for (const auto& [flow, route] : rising) {
      for (const auto link : route) ++users[link];
    }
    std::size_t fullest = 0;
    double share = std::numeric_limits<double>::infinity();
    for (std::size_t link = 0; link < spare.size(); ++link) {
      if (users[link] == 0 || spare[link] / users[link] >= share) continue;
      share = spare[link] / users[link];
      fullest = link;
    }
    std::erase_if(rising, [&](const auto& entry) {
      if (std::ranges::count(entry.second, fullest) == 0) return false;
      rates[entry.first] = share;
      for (const auto link : entry.second) spare[link] -= share;
      return true;
    });
  }
  return rates;
}

struct RandomNetwork {
  std::mt19937 random;
  std::vector<double> capacities;

  // The solver fills few links in one way, and many in another.
  explicit RandomNetwork(std::uint32_t seed)
      : random(seed), capacities(1 + random() % (seed % 2 == 0 ? 16 : 64)) {
    // Equal capacities make ties, which are the hard case for telling bottlenecks apart.
    const bool equal = random() % 2 == 0;
    for (double& capacity : capacities) capacity = equal ? 100.0 : static_cast<double>(1 + random() % 1000);
  }

  Route route() {
    Route links(capacities.size());
    std::iota(links.begin(), links.end(), 0);
    std::ranges::shuffle(links, random);
    links.resize(std::min<std::size_t>(links.size(), 1 + random() % 6));
    return links;
  }
};

TEST(MaxMin, AFlowTakesWhatSlowerOnesLeave) {
  // Link b gives its two flows 10 each; link a has 100 - 10 left for its other flow.
  MaxMin solver;
  const auto a = solver.add_link(100);
  const auto b = solver.add_link(20);
  const auto on_a = solver.add_flow(Route{a});
  const auto on_both = solver.add_flow(Route{a, b});
  const auto on_b = solver.add_flow(Route{b});
  solver.solve();
  EXPECT_EQ(solver.rate(on_a), 90);
  EXPECT_EQ(solver.rate(on_both), 10);
  solver.remove_flow(on_b);
  solver.solve();
  EXPECT_EQ(solver.rate(on_a), 80);
  EXPECT_EQ(solver.rate(on_both), 20);
}

TEST(MaxMin, AChangeLeavesDistantFlowsAlone) {
  // A chain of flows, each on a tight link of its own and on a roomy one that it shares with the next.
  MaxMin solver;
  for (MaxMin::LinkId link = 0; link < 201; ++link) solver.add_link(link % 2 == 0 ? 100 : 1);
  for (MaxMin::LinkId link = 0; link < 200; link += 2) solver.add_flow(Route{link, link + 1, link + 2});
  solver.solve();
  solver.add_flow(Route{101});
  EXPECT_EQ(solver.solve().size(), 2);
}

RC_GTEST_PROP(MaxMin, EqualsSolvingFromScratchAfterEveryChange, (std::uint32_t seed)) {
  RandomNetwork network(seed);
  MaxMin solver;
  for (const double capacity : network.capacities) solver.add_link(capacity);
  Routes routes;
  std::map<std::uint32_t, double> reported;
  for (int round = 0; round < 40; ++round) {
    for (auto changes = 1 + network.random() % 3; changes > 0; --changes) {
      if (network.random() % 30 < routes.size()) {
        const auto gone = std::next(routes.begin(), static_cast<long>(network.random() % routes.size()));
        solver.remove_flow(gone->first);
        routes.erase(gone);
      } else {
        const Route route = network.route();
        const auto flow = solver.add_flow(route);
        routes[flow] = route;
        reported[flow] = solver.rate(flow);
      }
    }
    for (const auto flow : solver.solve()) reported[flow] = solver.rate(flow);
    std::vector<double> load(network.capacities.size());
    for (const auto& [flow, rate] : solve_from_scratch(network.capacities, routes)) {
      RC_ASSERT(std::abs(reported.at(flow) - rate) < 1e-9 * rate);
      for (const auto link : routes[flow]) load[link] += reported[flow];
    }
    for (std::size_t link = 0; link < load.size(); ++link) {
      RC_ASSERT(load[link] <= network.capacities[link] * (1 + 1e-9));
    }
  }
}

struct TimedFlow {
  Route route;
  double start = 0;
  double amount = 0;
};

// Steps from one start or finish to the next, solving from scratch each time.
std::vector<double> finish_from_scratch(const std::vector<double>& capacities, std::vector<TimedFlow> flows) {
  std::vector<double> finishes(flows.size(), -1);
  for (double now = 0; std::ranges::count(finishes, -1) > 0;) {
    Routes active;
    double next = std::numeric_limits<double>::infinity();
    for (std::uint32_t flow = 0; flow < flows.size(); ++flow) {
      if (flows[flow].start > now) {
        next = std::min(next, flows[flow].start);
      } else if (finishes[flow] < 0) {
        active[flow] = flows[flow].route;
      }
    }
    const auto rates = solve_from_scratch(capacities, active);
    for (const auto& [flow, rate] : rates) next = std::min(next, now + flows[flow].amount / rate);
    for (const auto& [flow, rate] : rates) {
      flows[flow].amount -= rate * (next - now);
      if (flows[flow].amount < 1e-9) finishes[flow] = next;
    }
    now = next;
  }
  return finishes;
}

struct TimedRun {
  double tolerance = 0;
  std::vector<TimedFlow> flows;
  std::vector<double> finishes;
  Engine engine{tolerance};
  SharedLinks links{engine};
  Handler on_start = engine.handler<&TimedRun::start>(this);
  Handler on_finish = engine.handler<&TimedRun::finish>(this);

  void start(std::uint32_t flow) { links.start(flows[flow].route, flows[flow].amount, on_finish(flow)); }
  void finish(std::uint32_t flow) { finishes[flow] = to_seconds(engine.now()); }
};

RC_GTEST_PROP(SharedLinks, FinishesFlowsWhenSteppingThroughTimeWould, (std::uint32_t seed)) {
  RandomNetwork network(seed);
  TimedRun run;
  for (const double capacity : network.capacities) run.links.add_link(capacity);
  for (std::uint32_t flow = 0; flow < 20; ++flow) {
    run.flows.push_back({network.route(), static_cast<double>(network.random() % 10),
                         static_cast<double>(1 + network.random() % 500)});
    run.engine.at(from_seconds(run.flows.back().start), run.on_start(flow));
  }
  run.finishes.resize(run.flows.size());
  run.engine.run();
  const std::vector<double> expected = finish_from_scratch(network.capacities, run.flows);
  for (std::size_t flow = 0; flow < expected.size(); ++flow) {
    RC_ASSERT(std::abs(run.finishes[flow] - expected[flow]) < 1e-6);
  }
}

// Hundreds of flows at a time, which start and end one by one, on a few links.
std::vector<double> finishes_in_a_crowd(std::uint32_t seed, double tolerance) {
  RandomNetwork network(seed);
  TimedRun run{tolerance};
  for (const double capacity : network.capacities) run.links.add_link(capacity);
  for (std::uint32_t flow = 0; flow < 400; ++flow) {
    run.flows.push_back({network.route(), static_cast<double>(network.random() % 100'000) / 1000,
                         static_cast<double>(100 + network.random() % 400)});
    run.engine.at(from_seconds(run.flows.back().start), run.on_start(flow));
  }
  run.finishes.resize(run.flows.size());
  run.engine.run();
  return run.finishes;
}

TEST(SharedLinks, ACrowdEndsWithinTwiceTheToleranceOfItsExactEnd) {
  int approximated = 0;
  for (std::uint32_t seed = 0; seed < 12; ++seed) {
    const std::vector<double> exact = finishes_in_a_crowd(seed, 0);
    const std::vector<double> quick = finishes_in_a_crowd(seed, 0.01);
    EXPECT_GT(std::ranges::min(quick), 0);
    EXPECT_NEAR(std::ranges::max(quick) / std::ranges::max(exact), 1, 0.02) << "seed " << seed;
    approximated += quick != exact ? 1 : 0;
  }
  EXPECT_GT(approximated, 0);
}

}  // namespace
}  // namespace foresim::sim
