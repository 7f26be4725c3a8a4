#include <gmock/gmock.h>
#include <unistd.h>

#include <fstream>
#include <random>
#include <sstream>

#include "errors/input_error.hpp"
#include "support/program.hpp"
#include "support/property.hpp"
#include "trace/call_codec.hpp"
#include "trace/layout.hpp"
#include "trace/reader.hpp"
#include "trace/stretch_reader.hpp"
#include "trace/varint.hpp"
#include "trace/writer.hpp"

namespace foresim::trace {
namespace {

using namespace test;

class ScratchFile {
 public:
  const std::filesystem::path path =
      std::filesystem::path(testing::TempDir()) / ("foresim-" + std::to_string(::getpid()) + ".fsim");

  ScratchFile() = default;
  ScratchFile(const ScratchFile&) = delete;
  ScratchFile& operator=(const ScratchFile&) = delete;
  ~ScratchFile() { std::filesystem::remove(path); }

  std::string bytes() const { return (std::ostringstream() << std::ifstream(path).rdbuf()).str(); }
  void replace(const std::string& content) const { std::ofstream(path) << content; }

  void store(MemoryTrace& trace, const Summary& summary = {}) const {
    StagedFile file(path);
    Writer writer(file, trace.definitions());
    for (Rank rank = 0; rank < trace.definitions().ranks; ++rank) {
      for (const Call& call : trace.calls(rank)) writer.append(rank, call);
    }
    writer.finish(summary);
  }
};

std::vector<Call> read_all(Cursor& cursor) {
  std::vector<Call> calls;
  for (Call call; cursor.next(call);) calls.push_back(call);
  return calls;
}

class RandomTrace {
 public:
  explicit RandomTrace(std::uint32_t seed) : random_(seed) {}

  MemoryTrace make(Rank ranks, std::size_t calls_a_rank) {
    Definitions definitions = Program(ranks).definitions();
    definitions.resolution = resolution_ = below(2) == 0 ? Duration{1} : Duration{1ns};
    definitions.sites = {{"main", "caf\xe9.c", 12}};
    definitions.frames = {{1, 0}, {0, 1}};
    definitions.profiles = {{{2, 7}, {0, 1}}};
    definitions.communicators.push_back({{0}, 0, {{1, true}, {1, false}}});
    definitions.command = "mpirun ./app";
    definitions.crowding = {16, 2};
    definitions.properties = {{"tracer", "none"}};
    definitions.diagnostics = {Diagnostic::error("cut_short", "it ends early", 3)};
    MemoryTrace trace(definitions);
    for (Rank rank = 0; rank < ranks; ++rank) {
      Duration end = -time();
      for (std::size_t i = 0; i < calls_a_rank; ++i) {
        const Call next = call(end, ranks);
        end = next.end();
        trace.append(rank, next);
      }
    }
    return trace;
  }

 private:
  std::uint32_t below(std::uint32_t limit) { return static_cast<std::uint32_t>(random_() % limit); }
  std::uint64_t any_size() { return random_() >> below(64); }
  Duration time() { return resolution_ * (below(3) == 0 ? 0 : below(1U << below(30))); }

  Call call(Duration previous_end, Rank ranks) {
    Call made{.function = below(11),
              .site = below(2),
              .path = below(3),
              .profile = below(2),
              .thread = below(3),
              .unmodelled = below(9) == 0,
              .unfinished = below(9) == 0,
              .count = any_size(),
              .work = time(),
              .sleep = time(),
              .core_wait = time(),
              .start = previous_end + time(),
              .duration = time(),
              .inner_work = time(),
              .inner_delay = time() - time(),
              .io_delay = time() - time(),
              .waited = time()};
    made.operations.resize(below(4));
    for (Operation& operation : made.operations) {
      operation = {.action = static_cast<Action>(below(static_cast<std::uint32_t>(Action::unknown))),
                   .collective = static_cast<Collective>(below(18)),
                   .flags = static_cast<std::uint16_t>(random_() & ~std::uint64_t{Flag::linked}),
                   .peer = static_cast<Rank>(below(ranks + 2)) - 2,
                   .tag = static_cast<std::int32_t>(any_size()),
                   .communicator = below(2),
                   .element_size = below(17),
                   .bytes = Bytes{any_size()},
                   .offset = Bytes{any_size()},
                   .request = any_size() >> 2U};
      if (below(2) == 0) operation.link_to(static_cast<Rank>(below(ranks)), {any_size(), time()});
    }
    return made;
  }

  std::mt19937_64 random_;
  Duration resolution_{1};
};

RC_GTEST_PROP(TraceFile, GivesBackWhatWasWritten, (std::uint32_t seed)) {
  MemoryTrace trace = RandomTrace(seed).make(static_cast<Rank>(1 + seed % 4), seed % 300);
  const Summary summary{.runtime = 5ms,
                        .calls = seed,
                        .diagnostics = {Diagnostic::info("first", "one", 7)},
                        .link_loads = {{"up", 1_MB, 0.25}}};
  const ScratchFile file;
  file.store(trace, summary);
  Reader reader(file.path);
  RC_ASSERT(reader.definitions() == trace.definitions());
  RC_ASSERT(reader.summary() == summary);
  for (Rank rank = 0; rank < trace.definitions().ranks; ++rank) {
    RC_ASSERT(read_all(*reader.open(rank)) == trace.calls(rank));
  }
}

TEST(TraceFile, OpensAtAnyStretchAndStretchesTileTheTime) {
  MemoryTrace trace = RandomTrace(1).make(2, 4000);
  const ScratchFile file;
  file.store(trace);
  Reader reader(file.path);
  const std::vector<Stretch> stretches = reader.stretches(1);
  ASSERT_GT(stretches.size(), 5);
  for (std::size_t i = 0; i + 1 < stretches.size(); ++i) {
    EXPECT_EQ(stretches[i].begin + stretches[i].split.total(), stretches[i + 1].begin);
    Call first;
    ASSERT_TRUE(reader.open_at(1, i)->next(first));
    EXPECT_EQ(first, trace.calls(1)[stretches[i].first_call]);
  }
}

TEST(TraceFile, ADamagedBlockDoesNotSpoilTheOneReadBeforeIt) {
  MemoryTrace trace = RandomTrace(1).make(1, 8000);
  const ScratchFile file;
  file.store(trace);
  std::vector<StretchPlace> places;
  Reader(file.path).visit_index(
      [&](const StretchPlace& place, const TimeSplit&) { places.push_back(place); });
  ASSERT_NE(places.front().block_offset, places.back().block_offset);
  std::string damaged = file.bytes();
  damaged[places.back().block_offset + places.back().block_length - 1] ^= 1;
  file.replace(damaged);

  const Reader reader(file.path);
  StretchReader stretches(reader);
  stretches.open(places.front());
  EXPECT_THROW(stretches.open(places.back()), InputError);
  stretches.open(places.front());
  Call first;
  ASSERT_TRUE(stretches.next(first));
  EXPECT_EQ(first, trace.calls(0).front());
}

TEST(TraceFile, NoChangedByteAndNoCutGivesOtherContent) {
  MemoryTrace trace = RandomTrace(2).make(2, 6);
  const ScratchFile file;
  file.store(trace);
  const std::string whole = file.bytes();
  for (std::size_t place = 0; place < whole.size(); ++place) {
    file.replace(whole.substr(0, place));
    EXPECT_THROW(Reader{file.path}, InputError) << "cut at " << place;

    std::string changed = whole;
    changed[place] = static_cast<char>(changed[place] ^ (1 << place % 8));
    file.replace(changed);
    try {
      // A few bits of a compressed frame mean nothing.
      Reader reader(file.path);
      reader.verify();
      EXPECT_EQ(reader.definitions(), trace.definitions()) << "byte " << place;
      for (const Rank rank : {0, 1})
        EXPECT_EQ(read_all(*reader.open(rank)), trace.calls(rank)) << "byte " << place;
    } catch (const InputError& error) {
      EXPECT_THAT(error.what(), testing::StartsWith(file.path.string()));
    }
  }
}

// As a copy over an older trace leaves it when cut short. These two lie alike, part for part.
TEST(TraceFile, TheHeadOfOneTraceOnTheTailOfAnotherIsRefused) {
  const auto stored = [](Bytes size) {
    MemoryTrace trace(Program(2).definitions());
    trace.append(0, {.operations = {send(1, size)}});
    const ScratchFile file;
    file.store(trace);
    return file.bytes();
  };
  const std::string newer = stored(100_B);
  const std::string older = stored(101_B);
  ASSERT_EQ(newer.size(), older.size());
  const ScratchFile file;
  for (std::size_t place = 0; place < newer.size(); ++place) {
    const std::string mixed = newer.substr(0, place) + older.substr(place);
    if (mixed == newer || mixed == older) continue;
    file.replace(mixed);
    EXPECT_THROW(Reader(file.path).verify(), InputError) << "at " << place;
    EXPECT_THROW(read_all(*Reader(file.path).open(0)), InputError) << "at " << place;
  }
}

TEST(TraceFile, RefusesANewerVersionByName) {
  MemoryTrace trace = RandomTrace(3).make(1, 1);
  const ScratchFile file;
  file.store(trace);
  std::string newer = file.bytes();
  newer[layout::magic.size()] = 9;
  file.replace(newer);
  EXPECT_THAT([&] { Reader{file.path}; },
              testing::ThrowsMessage<InputError>(testing::HasSubstr("version 9")));
}

TEST(TraceFile, AnUnfinishedWriterLeavesTheOldFile) {
  const ScratchFile file;
  file.replace("old");
  {
    StagedFile staged(file.path);
    const Definitions definitions = Program(1).definitions();
    Writer(staged, definitions).append(0, {});
  }
  EXPECT_EQ(file.bytes(), "old");
}

TEST(TraceFile, RefusesToWriteWorkThatItCouldNotReadBack) {
  MemoryTrace trace(Program(1).definitions());
  trace.append(0, {.work = max_time + 1s, .start = 1s});
  const ScratchFile file;
  EXPECT_THAT([&] { file.store(trace); }, testing::ThrowsMessage<InputError>(testing::HasSubstr("20 days")));
}

TEST(CallCodec, SkipsFieldsAndMarksActionsOfLaterVersions) {
  // A call with one operation and a field 14; the operation has action 99.
  std::string_view bytes{
      "\x82\x80\x01\x01\x2a"
      "\x01\x63"};
  CodecState state;
  Call call;
  decode(bytes, Program(1).definitions(), state, call);
  EXPECT_TRUE(bytes.empty());
  EXPECT_TRUE(call.unmodelled);
  EXPECT_THAT(call.operations, testing::ElementsAre(testing::Field(&Operation::action, Action::unknown)));
}

TEST(CallCodec, RefusesARankThatTheTraceLacks) {
  std::string encoded;
  CodecState writing;
  encode({.operations = {send(5, 1_B)}}, Duration{1}, writing, encoded);
  std::string_view bytes = encoded;
  CodecState reading;
  Call call;
  EXPECT_THROW(decode(bytes, Program(5).definitions(), reading, call), Damage);
}

}  // namespace
}  // namespace foresim::trace
