// Steps from a frame of a running thread to that of its caller. It reads nothing outside the thread's stack
// and the binaries' unwind tables, so at worst it stops early.
#pragma once

#include <pthread.h>
#include <ucontext.h>

#include "record/stacks/code_map.hpp"
#include "record/stacks/place.hpp"

namespace foresim::record {

#ifdef __x86_64__
inline constexpr bool can_walk_stacks = true;
#else
inline constexpr bool can_walk_stacks = false;
#endif

// Of a deeper stack, the innermost frames are kept.
inline constexpr std::size_t most_native_frames = 128;
inline constexpr std::size_t most_script_frames = 64;

struct StackBounds {
  static StackBounds of(pthread_t thread);

  std::uintptr_t start = 0;
  std::uintptr_t end = 0;
};

struct Registers {
  static Registers interrupted(const ucontext_t& context);
  [[gnu::always_inline]] static Registers here() {
    Registers now;
#ifdef __x86_64__
    asm volatile("mov %%rbp, %%rax; mov %%rsp, %%rcx; lea 1(%%rip), %%rdx"
                 : "=a"(now.frame_pointer), "=c"(now.stack_pointer), "=d"(now.address));
#endif
    return now;
  }

  std::uintptr_t address = 0;  // as a return address is: past the first byte of the instruction that is meant
  std::uintptr_t stack_pointer = 0;
  std::uintptr_t frame_pointer = 0;
};

class StackWalk {
 public:
  StackWalk(const CodeMap::View& code, StackBounds bounds, Registers registers);

  // Null in code that no binary holds.
  const Code* code() const { return code_; }
  Place place() const {
    return code_ != nullptr ? Place::in_binary(code_->binary, now_.address - code_->load_bias) : Place{};
  }
  const Registers& registers() const { return now_; }
  // Where the present frame's address was found.
  const std::uintptr_t* return_slot() const { return return_slot_; }

  // False if no caller is found. The code that starts a process or a thread counts as none.
  bool step();

 private:
  const std::uintptr_t* word_at(std::uintptr_t address) const;
  void find_rule();

  const CodeMap::View& map_;
  StackBounds readable_;
  Registers now_;
  const Code* code_ = nullptr;
  FrameRule rule_;
  const std::uintptr_t* return_slot_ = nullptr;
};

}  // namespace foresim::record
