#include "trace/memory_levels.hpp"

#include <gmock/gmock.h>

#include "support/scratch_folder.hpp"
#include "trace/sections.hpp"

namespace foresim::trace {
namespace {

TEST(MemoryLevels, TheKernelsListGivesDataCachesFromTheSecondLevelAndCountsCoresNotThreads) {
  const ScratchFolder cpu;
  const auto add_cache = [&](int index, const char* level, const char* type, const char* size,
                             const char* cpus) {
    const std::string folder = "cache/index" + std::to_string(index);
    cpu.write(folder + "/level", level);
    cpu.write(folder + "/type", type);
    cpu.write(folder + "/size", size);
    cpu.write(folder + "/shared_cpu_list", cpus);
  };
  cpu.write("topology/thread_siblings_list", "0,128");
  add_cache(0, "1", "Data", "32K", "0,128");
  add_cache(1, "1", "Instruction", "32K", "0,128");
  add_cache(2, "2", "Unified", "512K", "0,128");
  add_cache(3, "3", "Unified", "16384K", "0-3,128-131");
  EXPECT_THAT(caches::listed_in(cpu.path()),
              testing::ElementsAre(MemoryLevel{Bytes{512 << 10}, 1}, MemoryLevel{Bytes{16 << 20}, 4}));
}

TEST(MemoryLevels, ThisMachineHasACacheAndThenMemory) {
  const std::vector<MemoryLevel> levels = measure_memory_levels();
  ASSERT_GE(levels.size(), 2U);
  EXPECT_LT(levels.front().size, Bytes::max());
  EXPECT_EQ(levels.back().size, Bytes::max());
  EXPECT_FALSE(levels.front().bandwidth.unlimited());
  EXPECT_GT(levels.back().bandwidth.bytes_per_second(), 0);
}

TEST(MemoryLevels, AreStoredAtTheEndOfTheDefinitionsWhereEarlierFilesHaveNothing) {
  Definitions definitions{.ranks = 2};
  std::string earlier = pack(definitions);
  earlier.resize(earlier.size() - 9);  // a byte for each field from the levels on
  EXPECT_EQ(unpack<Definitions>(earlier), definitions);

  definitions.memory_levels = {{Bytes{1 << 20}, 1, Bandwidth::from_bytes_per_second(8e10)},
                               {Bytes::max(), 8, Bandwidth::from_bytes_per_second(1.5e10)}};
  definitions.knows_parallel_work = true;
  EXPECT_EQ(unpack<Definitions>(pack(definitions)), definitions);
}

}  // namespace
}  // namespace foresim::trace
