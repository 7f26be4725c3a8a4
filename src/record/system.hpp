// The recorder's own dealings with the system. They go around the wrappers, and none is a point at which
// a thread can be cancelled.
#pragma once

#include <dlfcn.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <cstdint>
#include <initializer_list>
#include <span>
#include <string_view>

// A wrapper's C++ name is its own, so that it clashes with nothing that a system header declares.
#define FORESIM_EXPORT(symbol) __asm__(#symbol) __attribute__((visibility("default")))

namespace foresim::record {

// The function that a wrapper stands in front of.
template <typename Signature>
class NextFunction {
 public:
  constexpr explicit NextFunction(const char* name) : name_(name) {}

  template <typename... Values>
  auto operator()(Values... values) {
    void* address = address_.load(std::memory_order_relaxed);
    if (address == nullptr) {
      address = dlsym(RTLD_NEXT, name_);
      address_.store(address, std::memory_order_relaxed);
    }
    return reinterpret_cast<Signature*>(address)(values...);
  }

 private:
  const char* name_;
  std::atomic<void*> address_ = nullptr;
};

class SpinLock {
 public:
  bool try_lock() { return !held_.exchange(true, std::memory_order_acquire); }
  [[gnu::always_inline]] void lock() {
    while (!try_lock()) syscall(SYS_sched_yield);
  }
  // For a signal handler, which may have interrupted the holder.
  bool try_lock_for_a_moment() {
    for (int attempt = 0; attempt < 20'000; ++attempt) {
      if (!held_.load(std::memory_order_relaxed) && try_lock()) return true;
    }
    return false;
  }
  void unlock() { held_.store(false, std::memory_order_release); }

 private:
  std::atomic<bool> held_ = false;
};

class KeepErrno {
 public:
  KeepErrno() = default;
  KeepErrno(const KeepErrno&) = delete;
  KeepErrno& operator=(const KeepErrno&) = delete;
  ~KeepErrno() { errno = saved_; }

 private:
  int saved_ = errno;
};

// Open for a moment only: programs close descriptors that are not theirs.
class BriefFile {
 public:
  BriefFile(const char* path, int flags);
  BriefFile(const BriefFile&) = delete;
  BriefFile& operator=(const BriefFile&) = delete;
  ~BriefFile();

  bool is_open() const { return descriptor_ >= 0; }
  int descriptor() const { return descriptor_; }
  // False, with errno set, unless all was written. Never raises SIGXFSZ.
  bool write_at(const void* bytes, std::size_t size, std::uint64_t offset) const;

 private:
  int descriptor_;
};

// The start of a file, or nothing if it cannot be read.
std::string_view read_start(const char* path, std::span<char> space);

// One line on standard error.
void say(std::initializer_list<std::string_view> pieces);

}  // namespace foresim::record
