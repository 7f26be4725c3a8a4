#include "record/openmp.hpp"

#include <alloca.h>
#include <sched.h>

#include <algorithm>
#include <cstdarg>
#include <cstdlib>
#include <utility>

#include "record/recorder.hpp"

namespace foresim::record {
namespace {

using Body = void (*)(void*);
// Every function that starts a region takes at most six numbers after the body and its data.
using StartRegion = void (*)(Body, void*, Word, Word, Word, Word, Word, Word);

constexpr std::array region_starts{"GOMP_parallel",
                                   "GOMP_parallel_sections",
                                   "GOMP_parallel_loop_static",
                                   "GOMP_parallel_loop_dynamic",
                                   "GOMP_parallel_loop_guided",
                                   "GOMP_parallel_loop_runtime",
                                   "GOMP_parallel_loop_nonmonotonic_dynamic",
                                   "GOMP_parallel_loop_nonmonotonic_guided",
                                   "GOMP_parallel_loop_nonmonotonic_runtime",
                                   "GOMP_parallel_loop_maybe_nonmonotonic_runtime"};

// What a thread tells the runtime. GCC itself divides a loop of static schedule, so the ends of loops that it
// calls are of the other kinds.
enum class Waits : std::uint8_t { never, for_some, for_all };
struct Meeting {
  const char* name;
  Waits waits;
  bool is_dynamic = false;
  int nesting = 0;  // a region that has only the thread that meets it begins or ends
};
constexpr std::array<Meeting, 17> meetings{{{"GOMP_barrier", Waits::for_all},
                                            {"GOMP_loop_end", Waits::for_all, true},
                                            {"GOMP_sections_end", Waits::for_all, true},
                                            {"GOMP_loop_end_nowait", Waits::never, true},
                                            {"GOMP_sections_end_nowait", Waits::never, true},
                                            {"__kmpc_barrier", Waits::for_all},
                                            {"__kmpc_cancel_barrier", Waits::for_all},
                                            {"__kmpc_copyprivate", Waits::for_all},
                                            {"__kmpc_reduce", Waits::for_some},
                                            {"__kmpc_end_reduce", Waits::for_some},
                                            {"__kmpc_reduce_nowait", Waits::for_some},
                                            {"__kmpc_dispatch_init_4", Waits::never, true},
                                            {"__kmpc_dispatch_init_4u", Waits::never, true},
                                            {"__kmpc_dispatch_init_8", Waits::never, true},
                                            {"__kmpc_dispatch_init_8u", Waits::never, true},
                                            {"__kmpc_serialized_parallel", Waits::never, false, 1},
                                            {"__kmpc_end_serialized_parallel", Waits::never, false, -1}}};
// None takes more.
using Meet = Word (*)(Word, Word, Word, Word, Word, Word, Word);

// In LLVM's and Intel's interface, a body takes its thread's two numbers and then any number of words.
using Outlined = void (*)(int*, int*, ...);
constexpr const char* fork_name = "__kmpc_fork_call";
using StartFork = void (*)(void*, int, Outlined, ...);
using Invoke = int (*)(Outlined, int, int, int, void**, void**);
constinit StartFork real_fork = nullptr;
constinit Invoke invoke_outlined = nullptr;

constinit std::array<StartRegion, region_starts.size()> real_starts{};
constinit std::array<Meet, meetings.size()> real_meetings{};
constexpr const char* next_section_name = "GOMP_sections_next";
using NextSection = unsigned (*)();
constinit NextSection real_next_section = nullptr;
constinit bool uses_tasks = false;  // which run inside barriers too
constinit bool never_spins = false;

struct Phase {
  std::atomic<Nanoseconds> longest = 0;
  std::atomic<Nanoseconds> longest_section = 0;
  std::atomic<Nanoseconds> total = 0;
  std::atomic<std::uint32_t> threads = 0;
  std::atomic<bool> is_dynamic = false;  // a thread that has no core leaves its share to the others
  std::atomic<bool> is_disturbed = false;
};

void raise_to(std::atomic<Nanoseconds>& most, Nanoseconds time) {
  for (Nanoseconds seen = most; seen < time && !most.compare_exchange_weak(seen, time);) {
  }
}

// No thread gets two phases ahead of the first.
struct Team {
  const Thread* first;
  alignas(64) std::array<Phase, 2> phases{};
};

// A thread's part in a team. Its CPU clock is read only when enough time has passed to hide a loss of the
// core.
class Member {
 public:
  Team* team() const { return team_; }
  Team* set_team(Team* team) { return std::exchange(team_, team); }
  Phase& phase() { return team_->phases[phase_ % 2]; }

  void lead(Thread& thread) {
    lap(thread);
    own_ = waiting_ = away_ = 0;
    if (uses_tasks) process_cpu_ = read_clock(CLOCK_PROCESS_CPUTIME_ID);
  }

  template <typename Run>
  void run_body(Team& team, Thread& thread, Run run) {
    team_ = &team;
    phase_ = 0;
    own_ = 0;
    end_waiting(thread);
    // The first thread's samples stand for the whole team's.
    if (team.first != &thread) thread.ticks.stop();
    run();
    arrive(thread);
    if (team.first != &thread) team_ = nullptr;
  }

  void nest(int change) { nesting_ += change; }
  bool is_nested() const { return nesting_ > 0; }

  template <typename Wait>
  Word wait_for_some(Thread& thread, Wait wait) {
    end_computing(thread);
    const Word result = wait();
    end_waiting(thread);
    return result;
  }

  void end_section(Thread& thread) { raise_to(phase().longest_section, end_computing(thread)); }

  void arrive(Thread& thread) {
    end_computing(thread);
    Phase& now = phase();
    raise_to(now.longest, own_);
    now.total += own_;
    ++now.threads;
  }

  void depart(Thread& thread) {
    if (team_->first == &thread) return close_phase(thread);
    ++phase_;
    own_ = 0;
    end_waiting(thread);
  }

  void close_phase(Thread& thread) {
    end_waiting(thread);
    Phase& ended = phase();
    ++phase_;
    const Nanoseconds threads = std::max(ended.threads.exchange(0), 1U);
    Nanoseconds total = ended.total.exchange(0);
    Nanoseconds longest = ended.longest.exchange(0);
    const Nanoseconds longest_section = ended.longest_section.exchange(0);
    if (ended.is_dynamic.exchange(false)) longest = std::max(total / threads, longest_section);
    if (uses_tasks) {
      const Nanoseconds before = std::exchange(process_cpu_, read_clock(CLOCK_PROCESS_CPUTIME_ID));
      total = std::max(total, process_cpu_ - before);
      longest = std::max(longest, total / threads);
    }
    TeamWork& work = thread.team;
    // Undisturbed, the first thread's own time is the truth, with the cost of meeting in it.
    if (ended.is_disturbed.exchange(false)) work.correction += longest - own_ - waiting_;
    work.waited += away_;
    work.parallel += threads > 1 ? (total - longest) / (threads - 1) : longest;
    work.threads = std::max(work.threads, static_cast<std::uint32_t>(threads));
    thread.next_reading = 0;
    own_ = waiting_ = away_ = 0;
  }

 private:
  struct Lap {
    Nanoseconds busy;
    Nanoseconds lost;
  };

  Nanoseconds end_computing(Thread& thread) {
    const Lap body = lap(thread);
    own_ += body.busy;
    if (body.lost > 0) phase().is_disturbed = true;
    return body.busy;
  }

  void end_waiting(Thread& thread) {
    const Lap wait = lap(thread);
    waiting_ += wait.busy;
    away_ += wait.lost;
    if (wait.lost > 0 || never_spins) phase().is_disturbed = true;
  }

  Lap lap(Thread& thread) {
    const Nanoseconds now = thread.clock.now();
    // The clock may step back a little when it is set right.
    const Nanoseconds length = std::max<Nanoseconds>(now - std::exchange(lap_start_, now), 0);
    if (now - read_at_ < calm_reading_interval && !never_spins) return {length, 0};
    const Nanoseconds cpu = read_clock(CLOCK_THREAD_CPUTIME_ID);
    const Nanoseconds lost = now - std::exchange(read_at_, now) - (cpu - std::exchange(cpu_, cpu));
    if (lost < smallest_loss) return {length, 0};
    return {length - std::min(lost, length), std::min(lost, length)};
  }

  Team* team_ = nullptr;
  std::uint32_t phase_ = 0;
  int nesting_ = 0;
  Nanoseconds lap_start_ = 0;
  Nanoseconds read_at_ = 0;
  Nanoseconds cpu_ = 0;

  Nanoseconds own_ = 0;  // computing in the present phase
  // Likewise, of the first thread.
  Nanoseconds waiting_ = 0;  // on its core
  Nanoseconds away_ = 0;     // waiting, and off its core
  Nanoseconds process_cpu_ = 0;
};

[[gnu::tls_model("initial-exec")]] constinit thread_local Member member;

// `team` is null if the region is not timed.
template <typename Run>
void run_member(Team* team, Run run) {
  if (team == nullptr) return run();
  if (this_thread.thread != nullptr) return member.run_body(*team, *this_thread.thread, run);
  Thread stranger;  // one that the MPI library made, say
  member.run_body(*team, stranger, run);
}

template <typename Start>
void time_region(Start start) {
  Thread* thread = Recorder::for_this_call() != nullptr ? this_thread.thread : nullptr;
  if (thread == nullptr || member.team() != nullptr) {
    // A nested region is part of its thread's work in the outer one.
    const Member outer = std::exchange(member, {});
    start(nullptr);
    member = outer;
    return;
  }
  Team team{thread};
  member.lead(*thread);
  start(&team);
  member.close_phase(*thread);
  member.set_team(nullptr);
}

template <std::size_t which>
void start_region(Body body, void* data, Word a, Word b, Word c, Word d, Word e, Word f) {
  struct Region {
    Team* team;
    Body body;
    void* data;
  };
  const Body run = [](void* given) {
    const Region& region = *static_cast<Region*>(given);
    run_member(region.team, [&] { region.body(region.data); });
  };
  time_region([&](Team* team) {
    Region region{team, body, data};
    real_starts[which](team != nullptr ? run : body, team != nullptr ? &region : data, a, b, c, d, e, f);
  });
}

struct Fork {
  Team* team;
  Outlined body;
  std::span<void*> words;
};

void run_forked(const int* global_number, const int* number, const Fork* fork) {
  void* for_tools = nullptr;
  run_member(fork->team, [&] {
    invoke_outlined(fork->body, *global_number, *number, static_cast<int>(fork->words.size()),
                    fork->words.data(), &for_tools);
  });
}

void fork_region(void* place, int count, Outlined body,
                 ...) {  // NOLINT(cert-dcl50-cpp): the runtime's interface
  const auto size = static_cast<std::size_t>(count);
  const std::span words(static_cast<void**>(alloca((size + 1) * sizeof(void*))), size);
  std::va_list list;
  va_start(list, body);
  for (void*& word : words) word = va_arg(list, void*);
  va_end(list);
  time_region([&](Team* team) {
    const Fork fork{team, body, words};
    real_fork(place, 1, std::bit_cast<Outlined>(&run_forked), &fork);
  });
}

template <std::size_t which>
Word meet(Word a, Word b, Word c, Word d, Word e, Word f, Word g) {
  constexpr Meeting meeting = meetings[which];
  const auto real = [&] { return real_meetings[which](a, b, c, d, e, f, g); };
  Thread* thread = this_thread.thread;
  if (member.team() == nullptr || thread == nullptr) return real();
  member.nest(meeting.nesting);
  if (member.is_nested()) return real();
  if (meeting.is_dynamic) member.phase().is_dynamic = true;
  if (meeting.waits == Waits::never) return real();
  if (meeting.waits == Waits::for_some) return member.wait_for_some(*thread, real);
  member.arrive(*thread);
  const Word result = real();
  member.depart(*thread);
  return result;
}

unsigned next_section() {
  if (member.team() != nullptr && this_thread.thread != nullptr) member.end_section(*this_thread.thread);
  return real_next_section();
}

template <std::size_t... starts, std::size_t... ends>
std::uintptr_t wrapper_of(std::string_view name, std::index_sequence<starts...>,
                          std::index_sequence<ends...>) {
  std::uintptr_t found = name == next_section_name ? reinterpret_cast<std::uintptr_t>(&next_section) : 0;
  if (name == fork_name && invoke_outlined != nullptr) found = reinterpret_cast<std::uintptr_t>(&fork_region);
  ((found = name == region_starts[starts] ? reinterpret_cast<std::uintptr_t>(&start_region<starts>) : found),
   ...);
  ((found = name == meetings[ends].name ? reinterpret_cast<std::uintptr_t>(&meet<ends>) : found), ...);
  return found;
}

long number_in(std::initializer_list<const char*> variables, long otherwise) {
  for (const char* variable : variables) {
    if (const char* text = std::getenv(variable)) return std::strtol(text, nullptr, 10);
  }
  return otherwise;
}

// A thread that spins keeps the one it waits for from a core. A runtime reads these as it is loaded, so only
// the launcher can tell yet how many ranks the host has.
void forbid_spinning_if_crowded() {
  const long ranks =
      number_in({"OMPI_COMM_WORLD_LOCAL_SIZE", "MPI_LOCALNRANKS", "SLURM_STEP_TASKS_PER_NODE"}, 0);
  cpu_set_t own{};
  sched_getaffinity(0, sizeof own, &own);
  const long threads = number_in({"OMP_NUM_THREADS"}, CPU_COUNT(&own));
  if (ranks == 0 || threads < 2 ||
      (threads <= CPU_COUNT(&own) && ranks * threads <= sysconf(_SC_NPROCESSORS_ONLN)))
    return;
  setenv("GOMP_SPINCOUNT", "0", 1);
  setenv("KMP_BLOCKTIME", "0", 1);
  never_spins = true;
}

}  // namespace

void intercept_openmp(std::span<const LoadedObject> all, std::size_t added) {
  const auto is_runtime = [](const LoadedObject& object) { return object.defines(region_starts[0]); };
  if (std::getenv(parts_variable) == nullptr || std::ranges::count_if(all, is_runtime) != 1) return;
  const LoadedObject& runtime = *std::ranges::find_if(all, is_runtime);
  const std::span fresh = all.last(std::min(added, all.size()));
  // Later, another thread may be reading the environment.
  if (fresh.size() == all.size()) forbid_spinning_if_crowded();
  for (std::size_t index = 0; index < region_starts.size(); ++index)
    real_starts[index] = std::bit_cast<StartRegion>(runtime.address_of(region_starts[index]));
  for (std::size_t index = 0; index < meetings.size(); ++index)
    real_meetings[index] = std::bit_cast<Meet>(runtime.address_of(meetings[index].name));
  real_next_section = std::bit_cast<NextSection>(runtime.address_of(next_section_name));
  real_fork = std::bit_cast<StartFork>(runtime.address_of(fork_name));
  invoke_outlined = std::bit_cast<Invoke>(runtime.address_of("__kmp_invoke_microtask"));
  for (const LoadedObject& object : fresh) {
    if (&object == &runtime) continue;
    object.for_each_reference([&](const LoadedObject::Symbol& symbol, std::uintptr_t* slot) {
      const std::string_view name = object.name_of(symbol);
      if (!(name.starts_with("GOMP_") || name.starts_with("__kmpc_")) || !runtime.defines(name)) return;
      uses_tasks |= name == "GOMP_task" || name.starts_with("GOMP_taskloop") || name == "__kmpc_omp_task" ||
                    name.starts_with("__kmpc_taskloop");
      if (const std::uintptr_t wrapper = wrapper_of(name, std::make_index_sequence<region_starts.size()>{},
                                                    std::make_index_sequence<meetings.size()>{}))
        object.overwrite_value(*slot, wrapper);
    });
  }
}

}  // namespace foresim::record
