#include <gtest/gtest.h>
#include <unistd.h>

#include <fstream>
#include <functional>
#include <thread>

#include "trace/writer.hpp"
#include "web/call_table.hpp"
#include "web/network_picture.hpp"
#include "web/query/picture.hpp"
#include "web/query/queries.hpp"
#include "web/query/range_summary.hpp"
#include "web/query/run_analysis.hpp"
#include "web/report.hpp"

namespace foresim::web {
namespace {

using namespace std::chrono_literals;
using trace::Action;
using trace::Call;
using trace::Rank;

constexpr double millisecond = 1e9;

class WebTest : public testing::Test {
 protected:
  enum Function : std::uint32_t { barrier, write, send, solve };

  WebTest() { std::filesystem::create_directories(folder); }
  ~WebTest() override { std::filesystem::remove_all(folder); }

  // Each call comes right after the rank's last and its own gap.
  std::shared_ptr<trace::Reader> trace_of(Rank ranks, int calls, const std::function<Call(Rank, int)>& make) {
    const trace::Definitions definitions{.ranks = ranks,
                                         .functions = {{"MPI_Barrier", trace::Kind::collective},
                                                       {"write", trace::Kind::io},
                                                       {"MPI_Send", trace::Kind::send},
                                                       {"solve", trace::Kind::region}}};
    StagedFile file(folder / "run.fsim");
    trace::Writer writer(file, definitions);
    trace::Tally tally(definitions, &writer);
    std::vector<Duration> ends(ranks);
    for (int index = 0; index < calls; ++index) {
      for (Rank rank = 0; rank < ranks; ++rank) {
        Call call = make(rank, index);
        call.start = ends[rank] + call.gap();
        ends[rank] = call.end();
        tally.append(rank, call);
      }
    }
    writer.finish(tally.summary(0));
    return std::make_shared<trace::Reader>(folder / "run.fsim");
  }

  // Too large to be read for a quick answer. In each 2 ms a rank computes and then sends 1000 bytes, and the
  // computing takes from 0.5 ms at first to 1.5 ms at last. It is all in the region "solve".
  std::shared_ptr<trace::Reader> large_trace() {
    return trace_of(4, large_calls, [](Rank rank, int index) {
      if (index == 0) return Call{.function = solve, .count = 0, .operations = {{.action = Action::enter}}};
      const Duration work = Duration{500us} + Duration{1ms} * index / large_calls;
      return Call{.function = send,
                  .work = work,
                  .duration = 2ms - work,
                  .operations = {{.peer = (rank + 1) % 4, .bytes = Bytes{1000}}}};
    });
  }

  static void wait_for(const Survey& survey) {
    while (survey.progress() < 1) std::this_thread::sleep_for(5ms);
  }

  static int share(const Picture& picture, Activity activity, std::size_t cell) {
    const std::string& plane = picture.planes[static_cast<std::size_t>(activity)];
    return plane.empty() ? 0 : static_cast<unsigned char>(plane.at(cell));
  }

  static constexpr int large_calls = 600'000;
  const Effort quick{.full = false};
  std::filesystem::path folder = testing::TempDir() + "foresim-web-" + std::to_string(getpid());
};

TEST_F(WebTest, APictureSplitsEachColumnByTime) {
  // 3 ms of computing, 1 ms of waiting and 4 ms of barrier, in four columns of 2 ms.
  const IndexedRun run(trace_of(1, 1, [](Rank, int) {
    return Call{.function = barrier, .work = 3ms, .duration = 5ms, .waited = 1ms};
  }));
  const Picture picture = draw_overview(run, {{0, 8 * millisecond}, 4, RankSet(1)});
  EXPECT_EQ(share(picture, Activity::computing, 0), 255);
  EXPECT_NEAR(share(picture, Activity::computing, 1), 127.5, 0.5);
  EXPECT_NEAR(share(picture, Activity::waiting, 1), 127.5, 0.5);
  EXPECT_EQ(share(picture, Activity::collective, 2), 255);
  EXPECT_EQ(share(picture, Activity::collective, 3), 255);
  EXPECT_EQ(share(picture, Activity::computing, 3), 0);
}

TEST_F(WebTest, APictureAveragesTheChosenRanksOfEachRow) {
  // Five ranks in two rows: of 0, 1 and 4 one writes, and of 5 and 7 both do.
  const IndexedRun run(trace_of(
      8, 1, [](Rank rank, int) { return Call{.function = rank >= 2 ? write : barrier, .duration = 1ms}; }));
  const Picture picture = draw_overview(run, {{0, millisecond}, 1, RankSet("0-1,4-5,7", 8), 3});
  EXPECT_EQ(share(picture, Activity::io, 0), 255 / 3);
  EXPECT_EQ(share(picture, Activity::io, 1), 255);
}

TEST_F(WebTest, ALargeRunIsAnsweredQuicklyAsItIsInFull) {
  const IndexedRun run(large_trace());
  ASSERT_GT(run.unpacked_bytes(), 2 * quick_cost);
  const Survey survey(run, 1 << 20);
  wait_for(survey);

  const PictureQuery whole{run.extent(), 500, RankSet(4)};
  const Picture surveyed = draw_picture(survey, whole, quick);
  const Picture exact = draw_overview(run, whole);
  EXPECT_FALSE(surveyed.rough);
  for (std::size_t cell = 0; cell < 2000; ++cell) {
    const double expected = 255 * (0.25 + 0.5 * (static_cast<double>(cell % 500) + 0.5) / 500);
    ASSERT_NEAR(share(exact, Activity::computing, cell), expected, 1);
    ASSERT_NEAR(share(surveyed, Activity::computing, cell), expected, 2);
    ASSERT_NEAR(share(surveyed, Activity::message, cell), 255 - expected, 2);
  }

  // Far from where the region was entered, a close look has the calls themselves.
  const Picture close = draw_picture(
      survey, {{1e6 * millisecond, 1e6 * millisecond + 4 * millisecond}, 400, RankSet("2", 4), 1, 4}, quick);
  ASSERT_EQ(close.blocks.size(), 4);
  EXPECT_TRUE(close.blocks[0].gap);
  EXPECT_EQ(close.blocks[0].function, solve);
  EXPECT_EQ(close.blocks[1].function, send);

  const RangeSummary counted = summarise(survey, run.extent(), RankSet(4), {});
  EXPECT_EQ(counted.share_read, 1);
  EXPECT_EQ(counted.matrix[1 * 4 + 2].bytes, 1000.0 * (large_calls - 1));
  EXPECT_EQ(counted.sizes[10].messages, 4.0 * (large_calls - 1));
  EXPECT_DOUBLE_EQ(counted.functions[solve].time, 4 * 2 * millisecond * (large_calls - 1));
  const RangeSummary estimated = summarise(survey, run.extent(), RankSet(4), quick);
  EXPECT_LT(estimated.share_read, 1);
  EXPECT_NEAR(estimated.matrix[1 * 4 + 2].bytes / counted.matrix[1 * 4 + 2].bytes, 1, 0.01);

  const Survey unsurveyed(run, Survey::no_cells);
  const Picture rough = draw_picture(unsurveyed, whole, quick);
  EXPECT_TRUE(rough.rough);
  EXPECT_NEAR(share(rough, Activity::computing, 250), 255 / 2.0, 2);
  EXPECT_EQ(draw_picture(unsurveyed, whole, {}).planes, exact.planes);
  EXPECT_THROW(draw_picture(unsurveyed, whole, {.wanted = [] { return false; }}), Abandoned);
}

TEST_F(WebTest, QueriesRefuseWhatMakesNoSense) {
  Queries queries;
  queries.add({"run", trace_of(2, 3, [](Rank, int) { return Call{.duration = 1ms}; })});
  const Parameters good{{"run", "0"},      {"from", "0"},    {"to", "3e9"},
                        {"columns", "10"}, {"ranks", "0-1"}, {"ranksPerRow", "1"}};
  EXPECT_NO_THROW(queries.answer("picture", good));
  EXPECT_THROW(queries.answer("portrait", good), InputError);
  const std::vector<std::pair<std::string, std::string>> faults{
      {"run", "1"},     {"from", "nan"},    {"to", "0"},         {"to", "inf"},
      {"columns", "0"}, {"columns", "1e9"}, {"ranks", "0-2"},    {"ranks", "1,0"},
      {"ranks", ""},    {"ranks", "-1"},    {"ranksPerRow", "x"}};
  for (const auto& [key, value] : faults) {
    Parameters bad = good;
    bad[key] = value;
    EXPECT_THROW(queries.answer("picture", bad), InputError) << key << "=" << value;
  }

  Parameters full = good;
  full["ticket"] = "7";
  EXPECT_NE(queries.answer("summary", full).body, "");
  queries.answer("cancel", full);
  EXPECT_EQ(queries.answer("summary", full).body, "");
}

TEST_F(WebTest, ARunReplacesItsNamesake) {
  Queries queries;
  const auto empty = [](Rank, int) { return Call{}; };
  queries.add({"run", trace_of(2, 0, empty)});
  queries.add({"run", trace_of(3, 0, empty)});
  const std::string runs = queries.answer("runs", {}).body;
  EXPECT_EQ(runs.find(R"("ranks":2)"), std::string::npos);
  EXPECT_NE(runs.find(R"("ranks":3)"), std::string::npos);
  EXPECT_EQ(queries.answer("calls-at", {{"run", "1"}, {"ranks", "0-1"}, {"time", "0"}}).body, "[null,null]");
  queries.remove("run");
  EXPECT_EQ(queries.answer("runs", {}).body, "[]");
}

TEST_F(WebTest, DamageIsReportedWhenAQueryMeetsIt) {
  Queries queries;
  const auto reader = trace_of(1, 100, [](Rank, int) { return Call{.duration = 1ms}; });
  std::fstream(folder / "run.fsim").seekp(24) << "damage";
  const Parameters first{{"run", "0"}, {"rank", "0"}, {"index", "0"}};
  EXPECT_THROW((queries.add({"run", reader}), queries.answer("call", first)), InputError);
}

TEST_F(WebTest, ACallTableFitsItsLimitOrIsNotMade) {
  const IndexedRun run(trace_of(2, 50, [](Rank, int) { return Call{.duration = 1us}; }));
  const CallTable table = pack_calls(run, 1 << 20).value_or(CallTable{});
  EXPECT_EQ(table.calls, 100);
  EXPECT_TRUE(pack_calls(run, table.bytes.size()));
  EXPECT_FALSE(pack_calls(run, table.bytes.size() - 1));
}

TEST_F(WebTest, AReportsRunsShareItsLimitAndTheNotesSayWhatIsLeftOut) {
  const auto reader = trace_of(4, 1000, [](Rank, int) { return Call{.work = 1ms, .duration = 1ms}; });
  const std::size_t limit = pack_calls(IndexedRun(reader), 1 << 20).value_or(CallTable{}).bytes.size();
  const auto omissions = [&](const std::vector<web::Run>& runs) {
    StagedFile file(folder / "report.html");
    Diagnostics all;
    for (const Diagnostics& of_run : write_report(runs, file, {}, limit)) append(all, of_run);
    std::erase_if(all, [](const Diagnostic& diagnostic) { return diagnostic.name != "calls_left_out"; });
    return texts_of(all);
  };
  EXPECT_TRUE(omissions({{"a", reader}}).empty());
  const std::vector<std::string> both = omissions({{"a", reader}, {"b", reader}});
  ASSERT_EQ(both.size(), 2);
  EXPECT_TRUE(both[0].starts_with("too large to embed, so 4000 calls")) << both[0];
  EXPECT_TRUE(both[1].starts_with("too large")) << both[1];
}

TEST(CriticalPathTest, AWindowHasAtMostOneStretchEndInEachColumn) {
  std::vector<PathStretch> path(1000);
  for (int at = 0; at < 1000; ++at) path[at] = {at % 7, {10.0 * at, 10.0 * at + 10}};
  // The window's own ten columns, and a stretch that ends at its right edge.
  EXPECT_EQ(path_in(path, {0, 10'000}, 10).size(), 11);
  const std::vector<PathStretch> close = path_in(path, {105, 125}, 10);
  ASSERT_EQ(close.size(), 3);
  EXPECT_EQ(close.front().time.from, 100);
  EXPECT_EQ(close.back().rank, 12 % 7);
}

trace::NetworkMap star_of(std::uint32_t nodes, std::uint32_t busy) {
  trace::NetworkMap star{"star", 1s, nodes, {"switch"}};
  for (std::uint32_t node = 0; node < nodes; ++node)
    star.cables.push_back({node, nodes, Bytes{node < busy ? node + 1 : 0}, Bytes{}, 1000});
  return star;
}

TEST(NetworkPictureTest, MergedLinksShowTheirBusiestMemberAndAllBytes) {
  // Nodes 0 and 1 send 1 and 2 bytes in a second, over links of 1000 bytes a second.
  const NetworkPicture picture = lay_out_network(star_of(128, 128));
  ASSERT_EQ(picture.vertices.size(), 65);
  EXPECT_EQ(picture.vertices[0].name, "2 nodes, node0 to node1");
  EXPECT_LT(picture.vertices[64].y, picture.vertices[0].y);
  EXPECT_EQ(picture.links[0].count, 2);
  EXPECT_EQ(picture.links[0].bytes, 3);
  EXPECT_DOUBLE_EQ(picture.links[0].load, 0.002);
}

TEST(NetworkPictureTest, ALargeClustersIdleNodesAreLeftOut) {
  const NetworkPicture picture = lay_out_network(star_of(1000, 4));
  EXPECT_EQ(picture.vertices.size(), 5);
  EXPECT_TRUE(picture.leaves_out);
}

TEST(NetworkPictureTest, AMeshIsAGridAndARingIsNot) {
  trace::NetworkMap network{"", 1s, 12};
  for (std::uint32_t node = 0; node < 12; ++node)
    network.cables.push_back({node, (node + 1) % 12, {}, {}, 1});
  EXPECT_EQ(lay_out_network(network).layout, "ring");
  for (std::uint32_t node = 0; node < 8; ++node) network.cables.push_back({node, node + 4, {}, {}, 1});
  const NetworkPicture mesh = lay_out_network(network);
  EXPECT_EQ(mesh.layout, "grid");
  EXPECT_EQ(mesh.vertices[1].x, mesh.vertices[5].x);
  EXPECT_EQ(mesh.vertices[4].y, mesh.vertices[7].y);
}

}  // namespace
}  // namespace foresim::web
