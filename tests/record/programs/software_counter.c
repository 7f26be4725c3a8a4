/* Preloaded on a machine that may have no hardware counters: whoever asks for one gets the kernel's count of
   the thread's nanoseconds instead. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <linux/perf_event.h>
#include <stdarg.h>
#include <stddef.h>
#include <sys/syscall.h>

long syscall(long number, ...) {
  static long (*next)(long, ...) = NULL;
  if (next == NULL) next = (long (*)(long, ...))dlsym(RTLD_NEXT, "syscall");
  va_list list;
  va_start(list, number);
  void* words[6];
  for (int place = 0; place < 6; ++place) words[place] = va_arg(list, void*);
  va_end(list);
  struct perf_event_attr* event = words[0];
  if (number == SYS_perf_event_open && event->type == PERF_TYPE_HARDWARE) {
    event->type = PERF_TYPE_SOFTWARE;
    event->config = PERF_COUNT_SW_TASK_CLOCK;
  }
  return next(number, words[0], words[1], words[2], words[3], words[4], words[5]);
}
