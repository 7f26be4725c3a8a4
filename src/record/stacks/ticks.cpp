#include "record/stacks/ticks.hpp"

#include <pthread.h>
#include <sys/utsname.h>

#include <algorithm>
#include <csignal>
#include <cstdlib>

#include "record/loaded_object.hpp"
#include "record/system.hpp"

namespace foresim::record {
namespace {

constexpr int tick_signal = __SIGRTMIN + 1;  // glibc's SIGSETXID
// The kernel looks at such a timer only at its ticks, which come at most so often.
constexpr timespec least_between_ticks{0, 900'000};

// The kernel's own form, since the C library's functions refuse the signal.
struct SignalAction {
  void (*handler)(int, siginfo_t*, void*) = nullptr;
  unsigned long flags = 0;
  void (*restorer)() = nullptr;
  std::uint64_t blocked = 0;
};

constinit SignalAction library_action;
constinit TickHandler tick_handler = nullptr;

void on_tick_signal(int number, siginfo_t* info, void* context) {
  if (info->si_code != SI_TIMER) return library_action.handler(number, info, context);
  const KeepErrno keep;
  tick_handler(*static_cast<const ucontext_t*>(context));
}

bool library_has_its_handler() {
  syscall(SYS_rt_sigaction, tick_signal, nullptr, &library_action, sizeof library_action.blocked);
  return (library_action.flags & SA_SIGINFO) != 0;
}

// Earlier kernels raise the signal in the tick itself, which may fall inside a system call. There, only time
// outside the kernel is sampled.
bool signals_on_leaving_the_kernel() {
  utsname system{};
  uname(&system);
  char* rest = nullptr;
  const long major = std::strtol(system.release, &rest, 10);
  return major > 5 || (major == 5 && *rest == '.' && std::strtol(rest + 1, nullptr, 10) >= 14);
}

// Another program's stack for signals may be tiny, or long gone, if it expects none.
bool needs_stack_for_signals() {
  return std::ranges::any_of(LoadedObject::all(), [](const LoadedObject& object) {
    return object.defines("_cgo_topofstack");  // Go's own stacks have no room to spare
  });
}

// As the kernel's MAKE_THREAD_CPUCLOCK has it.
clockid_t cpu_clock_of(pid_t thread) {
  constexpr unsigned of_a_thread = 4;
  constexpr unsigned user_time = 1;
  constexpr unsigned all_time = 2;
  static const unsigned which = signals_on_leaving_the_kernel() ? all_time : user_time;
  return static_cast<clockid_t>(~static_cast<unsigned>(thread) << 3U | of_a_thread | which);
}

}  // namespace

bool catch_ticks(TickHandler handler) {
  const KeepErrno keep;
  if (tick_handler != nullptr) return true;
  // The library installs it with the first thread, and would then replace ours.
  if (pthread_t first{};
      !library_has_its_handler() && pthread_create(
                                        &first, nullptr, [](void* none) { return none; }, nullptr) == 0)
    pthread_join(first, nullptr);
  if (!library_has_its_handler()) return false;
  tick_handler = handler;
  const unsigned long flags = (library_action.flags & ~static_cast<unsigned long>(SA_ONSTACK)) | SA_RESTART |
                              (needs_stack_for_signals() ? SA_ONSTACK : 0);
  // No handler of the program's may run inside ours, and perhaps never return to it.
  const SignalAction own{on_tick_signal, flags, library_action.restorer, ~std::uint64_t{0}};
  return syscall(SYS_rt_sigaction, tick_signal, &own, nullptr, sizeof own.blocked) == 0;
}

void TickTimer::start(pid_t thread) {
  const KeepErrno keep;
  sigevent event{};
  event.sigev_notify = SIGEV_THREAD_ID;
  event.sigev_signo = tick_signal;
  event._sigev_un._tid = thread;
  int made = -1;
  if (is_running() || syscall(SYS_timer_create, cpu_clock_of(thread), &event, &made) != 0) return;
  id_ = made;
  const itimerspec times{least_between_ticks, least_between_ticks};
  syscall(SYS_timer_settime, made, 0, &times, nullptr);
}

void TickTimer::stop() {
  if (!is_running()) return;
  const KeepErrno keep;
  if (const int id = id_.exchange(-1); id >= 0) syscall(SYS_timer_delete, id);
}

}  // namespace foresim::record
