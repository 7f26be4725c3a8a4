#include "api/inspect.hpp"
#include "cli/shared_arguments.hpp"
#include "cli/totals.hpp"
#include "trace/names.hpp"
#include "units/format.hpp"

namespace foresim::cli {
namespace {

// Rank after rank, a line a call.
void list_calls(trace::Source& source, bool as_json) {
  const trace::Definitions& definitions = source.definitions();
  if (!as_json) print("{:>6} {:>14} {:>9} {:>9}  call\n", "rank", "start (s)", "work", "duration");
  trace::Call call;
  for (trace::Rank rank = 0; rank < definitions.ranks; ++rank) {
    for (const auto cursor = source.open(rank); cursor->next(call);) {
      if (as_json) {
        print_json(api::call_as_json(rank, call, definitions), -1);
        continue;
      }
      print("{:>6} {:>14.9f} {:>9} {:>9}  {}{}\n", rank, to_seconds(call.start), to_text(call.work),
            to_text(call.duration), call.count > 1 ? fmt::format("{} x ", call.count) : "",
            trace::describe(call, definitions));
    }
  }
}

void print_work(const trace::Definitions& definitions, const trace::WorkTotals& work) {
  if (work.parallel_work > Duration::zero())
    print_fact("Parallel regions", to_text(work.parallel_work) + " of a rank's work");
  if (work.traffic != Bytes{}) {
    print_fact("Memory traffic",
               to_text(work.traffic) +
                   (work.footprint == Bytes{}
                        ? ""
                        : fmt::format(", with a footprint of up to {} a rank", to_text(work.footprint))));
  } else if (definitions.memory_levels.empty()) {
    print_fact("Memory traffic", "not in this trace");
  }
  for (std::size_t place = 0; place < definitions.memory_levels.size(); ++place) {
    const trace::MemoryLevel& level = definitions.memory_levels[place];
    const std::string rate =
        in_best_unit(level.bandwidth.bytes_per_second(), {"B/s", "kB/s", "MB/s", "GB/s"}) + " for one core";
    if (place + 1 == definitions.memory_levels.size()) {
      print_fact("Memory", rate);
    } else {
      print_fact(fmt::format("L{} cache", place + 2),
                 fmt::format("{}{}, {}", to_text(level.size),
                             level.cores > 1 ? fmt::format(" shared by {} cores", level.cores) : "", rate));
    }
  }
}

void print_inspection(const api::Inspection& inspection) {
  const trace::Definitions& definitions = inspection.definitions;
  print_totals(inspection);
  if (definitions.hosts.size() > 1)
    print_fact("Recorded on", fmt::format("{} hosts", definitions.hosts.size()));
  if (definitions.most_threads() > 1)
    print_fact("Threads", fmt::format("up to {} a rank", definitions.most_threads()));
  print_work(definitions, inspection.summary.work);
  if (!inspection.last_calls.empty()) print("\nWhen the run ended:\n");
  for (std::size_t rank = 0; rank < inspection.last_calls.size(); ++rank) {
    std::string place = "had made no call";
    if (const std::optional<trace::Call>& call = inspection.last_calls[rank]) {
      place =
          call->unfinished ? fmt::format("had been {} in ", to_text(call->duration)) : "had returned from ";
      place += trace::describe(*call, definitions);
    }
    const std::string awaited = describe_awaited(inspection.summary.early_end.ranks[rank]);
    print("  rank {} {}{}\n", rank, place, awaited.empty() ? "" : ", waiting for " + awaited);
  }
}

class Info final : public Command {
 public:
  void declare(Arguments& arguments) override {
    arguments.add("TRACE", "", &trace_.path, "A trace", Need::required);
    declare_trace_format(arguments, trace_.format);
    arguments.add("--calls", "", &calls_, "List every call instead; with --json, one object a line",
                  Need::optional);
    declare_steps(arguments, asked_.steps);
    arguments.json_flag(json_);
  }

  int run(api::Observer& observer) override {
    const auto reader = calls_ ? api::open(trace_, observer) : api::open_folded(trace_, observer);
    const api::Inspection inspection = api::inspect(*reader, asked_);
    if (!calls_) return present(inspection, json_, print_inspection);
    tell(inspection.diagnostics);
    list_calls(*reader, json_);
    return 0;
  }

 private:
  api::TraceFile trace_;
  api::PartsAsked asked_;
  bool calls_ = false;
  bool json_ = false;
};

const Registration<Info> info_registration{"info", "Print a trace's totals", "foresim info run.fsim"};

}  // namespace
}  // namespace foresim::cli
