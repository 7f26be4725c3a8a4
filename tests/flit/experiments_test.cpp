#include "flit/experiments/burst.hpp"
#include "flit/experiments/loaded_network.hpp"
#include "rig.hpp"
#include "support/refusal.hpp"

namespace foresim::flit {
namespace {

Saturation saturation_of(const Subject& subject) {
  return find_saturation(subject, {}, [](const std::string&) {});
}

TEST(Traffic, PatternsPairNodesAsTheTextbookDoes) {
  // Node 17 of an 8x8 mesh is at (1, 2).
  const auto partner = [](const char* pattern) {
    return subject_of(shaped("mesh", "8x8"), pattern).traffic.partner(17);
  };
  EXPECT_EQ(partner("transpose"), 2 + 8 * 1);
  EXPECT_EQ(partner("Bit_Complement"), 6 + 8 * 5);
  EXPECT_EQ(partner("neighbor"), 2 + 8 * 2);
  EXPECT_EQ(partner("tornado"), 4 + 8 * 5);
  EXPECT_EQ(partner("hotspot"), 0);
  EXPECT_THAT(refusal([] { subject_of(shaped("mesh", "4x2"), "transpose"); }), testing::HasSubstr("square"));
}

TEST(Theory, TheChannelLimitFollowsTheTraffic) {
  const auto limit = [](const char* topology, const char* pattern) {
    return subject_of(shaped(topology, "8x8"), pattern).theory.channel_limit;
  };
  EXPECT_NEAR(limit("mesh", "uniform"), 0.5, 1e-8);
  EXPECT_NEAR(limit("torus", "uniform"), 1, 1e-8);
  // Four nodes of a row cross its middle; seven reach the corner by one link; three share each link of a
  // ring.
  EXPECT_NEAR(limit("mesh", "bit-complement"), 1 / 4.0, 1e-8);
  EXPECT_NEAR(limit("mesh", "transpose"), 1 / 7.0, 1e-8);
  EXPECT_NEAR(limit("torus", "tornado"), 1 / 3.0, 1e-8);
  // The hot spot gets a tenth of 64 nodes' packets, and its share of the rest.
  EXPECT_NEAR(limit("torus", "hot-spot"), 1 / (6.4 + 0.9), 1e-8);
}

TEST(Theory, ASampleOfTheRoutesIsCloseToAll) {
  const Subject mesh = subject_of(shaped("mesh", "40x40"));
  EXPECT_TRUE(mesh.theory.sampled);
  EXPECT_NEAR(mesh.theory.channel_limit, 0.1, 0.005);
  EXPECT_NEAR(mesh.theory.mean_routers, 1 + 2 * (40 - 1 / 40.0) / 3, 0.1);
}

TEST(LoadPoint, ASourceAloneIsTheQueueOfTheTextbook) {
  // Neighbours share no channel, so packets wait only at their source: Geo/D/1, 0.5 x 7 / (2 x 0.5) cycles.
  const Subject ring =
      subject_of(shaped("ring", "16", {"routers.route_cycles=0", "routers.allocate_cycles=0"}), "neighbour");
  const LoadPoint point = measure(ring, 0.5, {.measured = 100'000});
  EXPECT_NEAR(point.latency.mean, ring.theory.unloaded_latency + 3.5, 0.1);
  EXPECT_NEAR(ring.theory.queueing_latency(0.5).value(), ring.theory.unloaded_latency + 4, 1e-9);
  EXPECT_FALSE(point.saturated);
  EXPECT_LT(point.median_latency, point.latency_95);
  EXPECT_LT(point.latency_99, point.longest_latency);
}

TEST(LoadPoint, TheIntervalsHoldTheTrueMeansNineteenTimesInTwenty) {
  const double latency = measure(subject_of(shaped("mesh", "4x4")), 0.2, {.measured = 500'000}).latency.mean;
  int latencies_held = 0;
  int loads_held = 0;
  for (int seed = 2; seed < 102; ++seed) {
    const LoadPoint point =
        measure(subject_of(shaped("mesh", "4x4", {"seed=" + std::to_string(seed)})), 0.2, {500, 5000});
    latencies_held += std::abs(point.latency.mean - latency) <= point.latency.margin;
    loads_held += std::abs(point.accepted.mean - 0.2) <= point.accepted.margin;
  }
  EXPECT_THAT((std::vector{latencies_held, loads_held}),
              testing::Each(testing::AllOf(testing::Ge(88), testing::Le(99))));
}

TEST(LoadPoint, BuffersFillBeyondSaturation) {
  const Subject mesh = subject_of(shaped("mesh", "8x8"));
  const LoadPoint light = measure(mesh, 0.05);
  const LoadPoint heavy = measure(mesh, 0.8);
  EXPECT_LT(light.occupancy.mean, 0.05);
  EXPECT_GT(heavy.occupancy.mean, 0.3);
  EXPECT_GT(heavy.occupancy.fullest, 0.7);
  EXPECT_LE(heavy.occupancy.fullest, 1);
  EXPECT_TRUE(heavy.saturated);
}

TEST(LoadPoint, ALoadThatJustFillsAChannelIsNoSteadyState) {
  const Subject mesh(classic(shaped("mesh", "2x2")), 4, "hot-spot", {.fraction = 1});
  EXPECT_TRUE(measure(mesh, 0.25).saturated);
  EXPECT_FALSE(measure(mesh, 0.23).saturated);
}

TEST(Saturation, LiesBetweenALoadThatIsKeptUpWithAndOneThatIsNot) {
  for (const char* traffic : {"uniform", "transpose", "hot-spot"}) {
    const Subject mesh = subject_of(shaped("mesh", "6x6"), traffic);
    const double load = saturation_of(mesh).load;
    const auto backlog_after_long = [&](double share) {
      LoadedNetwork network(mesh.fabric, mesh.traffic, 7);
      network.offer(share * load);
      network.run(100'000);
      return network.backlog();
    };
    EXPECT_LT(backlog_after_long(0.85), 2000) << traffic;
    EXPECT_GT(backlog_after_long(1.15), 5000) << traffic;
  }
}

TEST(Saturation, AdaptiveRoutingPassesTheLimitOfFixedRoutesUnderTranspose) {
  const Subject mesh = subject_of(shaped("mesh", "8x8", {"routers.routing=adaptive"}), "transpose");
  EXPECT_GT(saturation_of(mesh).load, 1.3 / 7);
}

TEST(Burst, RecoveryTakesAboutTheExcessOverTheSpareThroughput) {
  const Subject mesh = subject_of(shaped("mesh", "8x8"));
  const Saturation saturation = saturation_of(mesh);
  for (const Cycle cycles : {2000, 8000}) {
    const Burst burst = run_burst(mesh, {.cycles = cycles}, saturation);
    // An excess of one saturation load is worked off at half of one.
    EXPECT_NEAR(burst.estimated_recovery.value(), 2.0 * cycles, 0.03 * cycles);
    EXPECT_THAT(burst.recovery.value(), testing::AllOf(testing::Gt(1.7 * cycles), testing::Lt(4 * cycles)));
    EXPECT_GT(burst.peak_backlog, 20 * burst.normal_backlog);
    EXPECT_LT(burst.course.back().backlog, 2 * burst.normal_backlog);
  }
}

TEST(Burst, ANormalLoadAboveSaturationNeverRecovers) {
  const Burst burst = run_burst(subject_of(shaped("ring", "8")), {0.9, 1.0}, std::nullopt);
  EXPECT_FALSE(burst.recovery);
  EXPECT_GT(burst.waited, 50 * burst.cycles);
}

}  // namespace
}  // namespace foresim::flit
