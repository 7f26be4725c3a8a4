// Interrupts a thread at each tick of the kernel's timer at which it computes, in a way that the program
// cannot notice.
//
// The signal is the one that the C library keeps for itself, to change the user of all threads. A program can
// neither catch, block, ignore nor wait for it, and the library's own uses of it are passed on. The timer
// runs on the thread's CPU time, and its signal is raised only on the way back to the program's code, so no
// system call is ever cut short.
#pragma once

#include <sys/types.h>
#include <ucontext.h>

#include <atomic>

namespace foresim::record {

using TickHandler = void (*)(const ucontext_t&);

// False if there will be no ticks.
bool catch_ticks(TickHandler handler);

class TickTimer {
 public:
  void start(pid_t thread);
  void stop();
  bool is_running() const { return id_ >= 0; }

 private:
  std::atomic<int> id_ = -1;
};

}  // namespace foresim::record
