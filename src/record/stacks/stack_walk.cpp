#include "record/stacks/stack_walk.hpp"

#include <bit>

namespace foresim::record {
namespace {

// With no limit on its size, the first thread's stack is said to reach down to whatever lies below it.
constexpr std::uintptr_t largest_stack = std::uintptr_t{1} << 34U;
// An epilogue's rules still name the words that it has popped, which the kernel leaves alone.
constexpr std::uintptr_t red_zone = 128;

}  // namespace

StackBounds StackBounds::of(pthread_t thread) {
  pthread_attr_t attributes;
  if (pthread_getattr_np(thread, &attributes) != 0) return {};
  void* start = nullptr;
  std::size_t size = 0;
  pthread_attr_getstack(&attributes, &start, &size);
  pthread_attr_destroy(&attributes);
  const std::uintptr_t end = reinterpret_cast<std::uintptr_t>(start) + size;
  return {end - std::min(size, largest_stack), end};
}

Registers Registers::interrupted([[maybe_unused]] const ucontext_t& context) {
#ifdef __x86_64__
  const auto value = [&](int which) { return static_cast<std::uintptr_t>(context.uc_mcontext.gregs[which]); };
  return {value(REG_RIP) + 1, value(REG_RSP), value(REG_RBP)};
#else
  return {};
#endif
}

// On any other stack, such as a coroutine's, nothing says how far it is safe to read.
StackWalk::StackWalk(const CodeMap::View& code, StackBounds bounds, Registers registers)
    : map_(code), now_(registers) {
  if (now_.stack_pointer >= bounds.start + red_zone && now_.stack_pointer < bounds.end)
    readable_ = {now_.stack_pointer - red_zone, bounds.end};
  find_rule();
  // The stubs between libraries have rules of their own kind, and leave the stack as the call did.
  if (rule_.base == FrameRule::Base::unknown) {
    rule_ = {.offset = 8,
             .return_offset = ~std::uint64_t{7},
             .base = FrameRule::Base::stack_pointer,
             .return_address = FrameRule::Saved::at_frame};
  }
}

const std::uintptr_t* StackWalk::word_at(std::uintptr_t address) const {
  const bool is_readable =
      address % sizeof address == 0 && address >= readable_.start && address < readable_.end;
  return is_readable ? std::bit_cast<const std::uintptr_t*>(address) : nullptr;
}

void StackWalk::find_rule() {
  code_ = map_.find(now_.address - 1);
  rule_ = code_ != nullptr ? code_->unwind_table.rule_at(now_.address - 1 - code_->load_bias) : FrameRule{};
}

bool StackWalk::step() {
  using Base = FrameRule::Base;
  using Saved = FrameRule::Saved;
  const auto value_at = [&](std::uintptr_t address) {
    const std::uintptr_t* word = word_at(address);
    return word != nullptr ? *word : 0;
  };
  if (rule_.base == Base::unknown || rule_.return_address != Saved::at_frame) return false;
  std::uintptr_t frame =
      (rule_.base == Base::stack_pointer ? now_.stack_pointer : now_.frame_pointer) + rule_.offset;
  if (rule_.base == Base::word_at_frame_pointer) frame = value_at(frame);
  return_slot_ = word_at(frame + rule_.return_offset);
  if (frame <= now_.stack_pointer || return_slot_ == nullptr) return false;
  switch (rule_.frame_pointer) {
    case Saved::not_at_all: break;
    case Saved::at_frame: now_.frame_pointer = value_at(frame + rule_.frame_pointer_offset); break;
    case Saved::at_frame_pointer:
      now_.frame_pointer = value_at(now_.frame_pointer + rule_.frame_pointer_offset);
      break;
    case Saved::unknown: now_.frame_pointer = 0; break;
  }
  now_.stack_pointer = frame;
  now_.address = *return_slot_;
  find_rule();
  return code_ != nullptr && (rule_.base == Base::unknown || rule_.return_address != Saved::not_at_all);
}

}  // namespace foresim::record
