#include "calibrate/benchmarks/replay.hpp"

#include "sim/simulation.hpp"
#include "trace/memory_trace.hpp"

namespace foresim::calibrate {
namespace {

using trace::Action;
using trace::Operation;
using trace::Rank;

class BenchmarkTrace final : public trace::Sink {
 public:
  explicit BenchmarkTrace(Rank ranks)
      : trace_({.ranks = ranks,
                .functions = {{"transfer", trace::Kind::send},
                              {"wait", trace::Kind::wait},
                              {"collective", trace::Kind::collective},
                              {"timed collective", trace::Kind::collective}}}) {}

  void ping_pong(Rank first, Rank second, Bytes bytes) {
    message(first, second, bytes);
    message(second, first, bytes);
  }

  void exchange(Rank first, Rank second, Bytes bytes) {
    for (const auto& [rank, peer] : {std::pair{first, second}, std::pair{second, first}})
      add(rank, transfer, {{.action = Action::receive, .peer = peer}, {.peer = peer, .bytes = bytes}});
  }

  void window(Rank first, Rank second, Bytes bytes, const Benchmark& benchmark) {
    const bool both_ways = benchmark.pattern == Pattern::two_way_stream;
    post_window(first, second, bytes, both_ways ? benchmark.window : 0, benchmark.window);
    post_window(second, first, bytes, benchmark.window, both_ways ? benchmark.window : 0);
    if (benchmark.name != "osu_bibw") message(second, first, Bytes{1});
  }

  // Both suites reduce floats.
  void collective(trace::Collective kind, Bytes bytes, bool is_timed) {
    const bool reduces = kind == trace::Collective::reduce || kind == trace::Collective::allreduce;
    const Operation call{.action = Action::collective,
                         .collective = kind,
                         .peer = trace::has_root(kind) ? 0 : trace::no_rank,
                         .element_size = reduces && bytes.count() % 4 == 0 ? 4U : 1U,
                         .bytes = bytes};
    for (Rank rank = 0; rank < trace_.definitions().ranks; ++rank) {
      add(rank, untimed, {{.action = Action::collective}});
      add(rank, is_timed ? timed : untimed, {call});
    }
  }

  double runtime_on(const platform::Platform& platform) {
    return to_seconds(sim::Simulation(trace_, platform, {}).run(nullptr).runtime);
  }

  double mean_timed_call_on(const platform::Platform& platform) {
    sim::Simulation(trace_, platform, {}).run(nullptr, this);
    return timed_seconds_ / trace_.definitions().ranks;
  }

  void append(Rank /*rank*/, const trace::Call& call) override {
    if (call.function == timed) timed_seconds_ += to_seconds(call.duration);
  }

 private:
  enum Function : std::uint8_t { transfer, wait, untimed, timed };

  void add(Rank rank, Function function, std::vector<Operation> operations) {
    trace_.append(rank, {.function = function, .operations = std::move(operations)});
  }

  void message(Rank from, Rank to, Bytes bytes) {
    add(from, transfer, {{.peer = to, .bytes = bytes}});
    add(to, transfer, {{.action = Action::receive, .peer = from}});
  }

  void post_window(Rank rank, Rank peer, Bytes bytes, int receives, int sends) {
    std::vector<Operation> completions;
    for (int i = 0; i < receives + sends; ++i) {
      const Action action = i < receives ? Action::receive : Action::send;
      add(rank, transfer, {{.action = action, .peer = peer, .bytes = bytes, .request = ++requests_}});
      completions.push_back({.action = Action::complete, .request = requests_});
    }
    add(rank, wait, std::move(completions));
  }

  trace::MemoryTrace trace_;
  trace::RequestId requests_ = 0;
  double timed_seconds_ = 0;
};

// Benchmarks warm up first, and give a mean over many calls.
void prepare_platform(platform::Platform& platform, const Benchmark& benchmark) {
  platform.placement = {.binding = platform.placement.binding};
  platform.nodes.count.reset();
  platform.nodes.groups.clear();
  platform.network.spread = 0;
  platform.mpi.connect_time = platform.mpi.listen_interval = {};
  const auto ranks_per_node = static_cast<std::uint32_t>(benchmark.ranks_per_node);
  if (benchmark.ranks_per_node < benchmark.ranks || ranks_per_node > platform.nodes.cores)
    platform.nodes.cores = ranks_per_node;
}

double simulate_collective(const platform::Platform& platform, const Benchmark& benchmark, Bytes bytes) {
  BenchmarkTrace run(benchmark.ranks);
  // How far apart the ranks leave a barrier depends on the call before it, which only a short call feels.
  const std::uint64_t blocks = trace::is_each_to_each(benchmark.collective) ? benchmark.ranks : 1;
  if (bytes.count() * blocks <= 1 << 14) run.collective(benchmark.collective, bytes, false);
  run.collective(benchmark.collective, bytes, true);
  return run.mean_timed_call_on(platform);
}

}  // namespace

double simulate_benchmark(platform::Platform platform, const Curve& curve, double bytes) {
  const Benchmark& benchmark = curve.benchmark;
  const Bytes size{static_cast<std::uint64_t>(bytes)};
  prepare_platform(platform, benchmark);
  if (benchmark.pattern == Pattern::collective) return simulate_collective(platform, benchmark, size);

  const int pairs = curve.pairs();
  const Rank apart = pairs == 1 ? curve.partner : pairs;
  if (pairs == 1) platform.placement.binding = platform::Binding::cores;
  const int rounds = benchmark.streams() ? 2 : 4;
  BenchmarkTrace run(pairs + apart);
  for (int round = 0; round < rounds; ++round) {
    for (Rank rank = 0; rank < pairs; ++rank) {
      if (benchmark.pattern == Pattern::ping_pong) run.ping_pong(rank, rank + apart, size);
      if (benchmark.pattern == Pattern::exchange) run.exchange(rank, rank + apart, size);
      if (benchmark.streams()) run.window(rank, rank + apart, size, benchmark);
    }
  }
  const double seconds = run.runtime_on(platform) / rounds;
  if (!benchmark.streams()) return benchmark.pattern == Pattern::ping_pong ? seconds / 2 : seconds;
  return seconds / benchmark.window / pairs / (benchmark.pattern == Pattern::stream ? 1 : 2);
}

}  // namespace foresim::calibrate
