#include "collect/merge.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cstring>

#include "collect/part_cursor.hpp"
#include "trace/clock_fit.hpp"
#include "trace/end_finder.hpp"
#include "trace/linker.hpp"
#include "trace/memory_levels.hpp"
#include "trace/names.hpp"
#include "trace/writer.hpp"

namespace foresim::collect {
namespace {

class NoCalls final : public trace::Cursor {
 public:
  bool next(trace::Call&) override { return false; }
};

bool any_part(const Job& job, std::uint8_t record::PartHeader::*flag) {
  return std::ranges::any_of(job.ranks, [&](const auto& part) { return part && part->header().*flag != 0; });
}

bool is_plausible(const record::CacheOrMemory& level) {
  return level.bandwidth >= 1 && level.bandwidth < 1e18;
}

// None if any is implausible, since the levels mean something only together.
std::vector<trace::MemoryLevel> memory_levels_in(const record::PartHeader& header) {
  std::vector<trace::MemoryLevel> levels;
  for (const record::CacheOrMemory& level : header.memory_levels) {
    if (level.cores == 0) break;
    if (!is_plausible(level)) return {};
    levels.push_back({Bytes{level.size}, level.cores, Bandwidth::from_bytes_per_second(level.bandwidth)});
  }
  if (levels.empty() || levels.back().size != Bytes::max()) return {};
  return levels;
}

class MergedParts final : public trace::Source {
 public:
  enum class Wanted : std::uint8_t { calls, calls_and_work };

  MergedParts(Job job, const std::optional<Launch>& launch, Wanted wanted = Wanted::calls_and_work)
      : ranks_(job.ranks.size()),
        true_work_(any_part(job, &record::PartHeader::was_crowded),
                   any_part(job, &record::PartHeader::took_turns)) {
    definitions_.ranks = static_cast<trace::Rank>(job.ranks.size());
    definitions_.resolution = std::chrono::nanoseconds{1};
    definitions_.diagnostics = std::move(job.diagnostics);
    for (std::size_t rank = 0; rank < ranks_.size(); ++rank) {
      ranks_[rank].part = std::move(job.ranks[rank]);
      if (ranks_[rank].part) present_.push_back(&ranks_[rank]);
    }
    describe_processes(launch);
    if (wanted == Wanted::calls_and_work) describe_memory();
    survey();
    for (true_work_.end_stage(definitions_); true_work_.is_learning(); true_work_.end_stage(definitions_)) {
      for (RankState* rank : present_) read_through(*rank);
    }
    align_clocks();
    find_end(launch);
  }

  const trace::Definitions& definitions() const override { return definitions_; }

  std::unique_ptr<trace::Cursor> open(trace::Rank rank) override {
    if (!ranks_[rank].part) return std::make_unique<NoCalls>();
    return std::make_unique<PartCursor>(ranks_[rank], catalogue_, true_work_);
  }

 private:
  struct RankState : RankRecording {
    Nanoseconds left_init = 0;
    std::size_t clock_number = 0;

    const record::PartHeader& header() const { return part->header(); }
    Nanoseconds last_reading() const {
      return std::max(header().latest, header().polls.count > 0 ? header().polls.end : 0);
    }
  };

  void describe_processes(const std::optional<Launch>& launch) {
    const record::PartHeader& first = present_.front()->header();
    definitions_.command = launch ? launch->command : text_of(first.command);
    definitions_.program = text_of(first.command);
    definitions_.properties["mpi_library"] = text_of(first.library);
    definitions_.processes.resize(ranks_.size());
    std::map<std::string, std::uint32_t> hosts;
    std::map<std::string, std::size_t> clocks;
    for (RankState* rank : present_) {
      const record::PartHeader& header = rank->header();
      const auto [host, added] = hosts.try_emplace(text_of(header.host), hosts.size());
      if (added) definitions_.hosts.push_back(host->first);
      definitions_.processes[header.rank] = {host->second, std::max(header.threads, header.openmp_threads)};
      const std::string clock = text_of(header.clock);
      rank->clock_number =
          clocks.try_emplace(clock.empty() ? host->first : clock, clocks.size()).first->second;
    }
    clocks_ = clocks.size();
    if (clocks_ == 1 && !text_of(first.clock).empty())
      definitions_.boot_id = text_of(first.clock).substr(0, 36);
    note_crowding();
    definitions_.knows_parallel_work = std::ranges::all_of(present_, [](const RankState* rank) {
      return rank->header().threads <= std::max(rank->header().openmp_threads, 1U);
    });
    // Sibling threads and other load only ever lower a score.
    for (const RankState* rank : present_) {
      if (const double score = rank->header().score; score < 1e9)
        definitions_.score = std::max(definitions_.score, score);
    }
  }

  // On a host where this program runs too, the ranks have left that to it.
  void describe_memory() {
    const std::string boot = trace::boot_id();
    bool ran_here = false;
    for (const RankState* rank : present_) {
      ran_here |= !boot.empty() && text_of(rank->header().clock).starts_with(boot);
      definitions_.memory_levels = memory_levels_in(rank->header());
      if (!definitions_.memory_levels.empty()) return;
    }
    if (ran_here) definitions_.memory_levels = trace::measure_memory_levels();
  }

  // A rank that waits for a core inside MPI seems to communicate, so the times alone do not show this.
  void note_crowding() {
    std::map<std::string, std::pair<int, decltype(record::PartHeader::cores)>> hosts;
    for (const RankState* rank : present_) {
      auto& [ranks, cores] = hosts[text_of(rank->header().host)];
      ++ranks;
      std::ranges::transform(cores, rank->header().cores, cores.begin(), std::bit_or{});
    }
    for (const auto& [name, host] : hosts) {
      int cores = 0;
      for (const std::uint64_t bits : host.second) cores += std::popcount(bits);
      if (cores > 0 && host.first > cores)
        definitions_.crowding = {static_cast<unsigned>(host.first), static_cast<unsigned>(cores)};
    }
  }

  // The first reading, which fills the tables and finds what is missing.
  void survey() {
    std::map<std::string, std::vector<trace::Rank>> faults;
    for (trace::Rank rank = 0; rank < definitions_.ranks; ++rank) {
      const bool finalised = ranks_[rank].part && read_through(ranks_[rank]);
      const std::string fault = fault_of(ranks_[rank]);
      if (!fault.empty()) faults[fault].push_back(rank);
      if (!finalised || !fault.empty()) definitions_.complete = false;
    }
    for (const auto& [fault, ranks] : faults)
      definitions_.diagnostics.push_back(Diagnostic::error(
          "incomplete_parts", fmt::format("{}: {}", trace::name_ranks(ranks), fault), ranks.size()));
  }

  // True if the rank reached MPI_Finalize.
  bool read_through(RankState& rank) {
    rank.left_init = rank.header().initialised;
    rank.clock = {.zero = rank.left_init};
    bool finalised = false;
    PartCursor cursor(rank, catalogue_, true_work_);
    for (trace::Call call; cursor.next(call);) {
      const trace::Kind kind = definitions_.kind_of(call);
      if (kind == trace::Kind::init)
        rank.left_init = rank.clock.zero + call.end() / std::chrono::nanoseconds{1};
      finalised |= kind == trace::Kind::finalize;
    }
    return finalised;
  }

  static std::string fault_of(const RankState& rank) {
    if (!rank.part) return no_part_found;
    if (rank.header().stopped_by != 0)
      return fmt::format("the recording stopped early ({})", std::strerror(rank.header().stopped_by));
    if (rank.part->cut_short()) return "the end of the part is missing";
    if (!rank.damage.empty())
      return fmt::format("the part is damaged ({}), and the rest of it is left out", rank.damage);
    return {};
  }

  // Ranks leave MPI_Init at about the same time, which is the first guess. The shortest delays are picked
  // under the guess, so a drift is found roughly the first time and closely the second.
  void align_clocks() {
    std::vector<Nanoseconds> zeros(clocks_, std::numeric_limits<Nanoseconds>::max());
    std::vector<std::size_t> clock_of_rank(ranks_.size());
    for (const RankState* rank : present_) {
      zeros[rank->clock_number] = std::min(zeros[rank->clock_number], rank->left_init);
      clock_of_rank[rank->header().rank] = rank->clock_number;
    }
    for (RankState* rank : present_) rank->clock = {.zero = zeros[rank->clock_number]};
    for (int pass = 0; pass < 2 && clocks_ > 1; ++pass) {
      const auto corrections =
          trace::fit_clocks(clocks_, trace::find_clock_bounds(*this, clock_of_rank, last_event()));
      for (RankState* rank : present_) correct(rank->clock, corrections[rank->clock_number]);
    }
    Duration first = Duration::max();
    for (const RankState* rank : present_) first = std::min(first, rank->clock(rank->left_init));
    for (RankState* rank : present_) correct(rank->clock, {.offset = -1e9 * to_seconds(first)});
  }

  static void correct(ClockLine& clock, const trace::Correction& correction) {
    clock.drift += correction.drift * (1 + clock.drift);
    clock.zero -= std::llrint(correction.offset / (1 + clock.drift));
  }

  Duration last_event() const {
    Duration last{};
    for (const RankState* rank : present_) last = std::max(last, rank->clock(rank->last_reading()));
    return last;
  }

  // In a hang nothing is recorded after it begins, and only the launcher knows how long it lasted.
  void find_end(const std::optional<Launch>& launch) {
    Duration end = last_event();
    const auto local = std::ranges::find_if(present_, [&](const RankState* rank) {
      return launch && text_of(rank->header().host) == launch->host;
    });
    if (launch && local != present_.end()) {
      const record::PartHeader& header = (*local)->header();
      const Nanoseconds reading =
          launch->ended.time_since_epoch() / std::chrono::nanoseconds{1} - header.calendar_offset;
      end = std::max(end,
                     (*local)->clock(std::clamp(reading, header.loaded, header.loaded + longest_recording)));
    }
    for (RankState* rank : present_) rank->run_end = end;
  }

  trace::Definitions definitions_;
  Catalogue catalogue_{definitions_};
  std::vector<RankState> ranks_;
  TrueWork true_work_;
  std::vector<RankState*> present_;
  std::size_t clocks_ = 0;
};

}  // namespace

Merged merge(Job job, const std::filesystem::path& output, const std::optional<Launch>& launch) {
  StagedFile file(output);
  MergedParts source(std::move(job), launch);
  trace::Writer writer(file, source.definitions());
  trace::Summary summary = trace::link(source, &writer);
  writer.finish(summary);
  return {source.definitions(), std::move(summary)};
}

trace::EarlyEnd look_at(Job job) {
  MergedParts source(std::move(job), std::nullopt, MergedParts::Wanted::calls);
  return trace::find_early_end(source);
}

}  // namespace foresim::collect
