#include "record/miss_counter.hpp"

#include <linux/perf_event.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>

#include "record/system.hpp"

namespace foresim::record {

void MissCounter::open() {
  const KeepErrno keep;
  // A filter of system calls may answer this one by killing the process.
  if (descriptor_ >= 0 || prctl(PR_GET_SECCOMP) > 0) return;
  perf_event_attr event{
      .type = PERF_TYPE_HARDWARE, .size = sizeof event, .config = PERF_COUNT_HW_CACHE_MISSES};
  event.disabled = event.exclude_kernel = event.exclude_hv = 1;
  descriptor_ = static_cast<int>(syscall(SYS_perf_event_open, &event, 0, -1, -1, PERF_FLAG_FD_CLOEXEC));
  if (descriptor_ >= 0) ioctl(descriptor_, PERF_EVENT_IOC_ID, &id_);
}

// The program may have closed the descriptor, and been given its number for a file.
bool MissCounter::is_ours() const {
  std::uint64_t id = 0;
  return descriptor_ >= 0 && ioctl(descriptor_, PERF_EVENT_IOC_ID, &id) == 0 && id == id_;
}

void MissCounter::start() const {
  const KeepErrno keep;
  if (is_ours() && ioctl(descriptor_, PERF_EVENT_IOC_RESET, 0) == 0)
    ioctl(descriptor_, PERF_EVENT_IOC_ENABLE, 0);
}

std::uint64_t MissCounter::stop() const {
  const KeepErrno keep;
  std::uint64_t misses = 0;
  if (is_ours() && ioctl(descriptor_, PERF_EVENT_IOC_DISABLE, 0) == 0)
    syscall(SYS_read, descriptor_, &misses, sizeof misses);
  return misses;
}

}  // namespace foresim::record
