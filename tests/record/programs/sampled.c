/* Functions that compute for known times, and a program's own use of signals while it is sampled. */
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <ucontext.h>

#include "scenario.h"

#define APART __attribute__((noinline))

static volatile int calls_made;

/* In the function itself, unlike compute(). */
#define SPIN(seconds)                                                      \
  for (const double end = cpu_seconds() + (seconds); cpu_seconds() < end;) \
    for (volatile int step = 0; step < 20000; ++step)

APART static void heavy(double seconds) { SPIN(seconds) calls_made = 1; }

APART static void light(double seconds) { SPIN(seconds) calls_made = 2; }

__attribute__((always_inline)) static inline void inlined(double seconds) { SPIN(seconds) calls_made = 3; }

APART static void sum_up(void) {
  MPI_Allreduce(out, in, 1, MPI_INT, MPI_SUM, WORLD); /* the wrapper's line */
  ++calls_made;
}

APART static void solve(double seconds) {
  heavy(seconds);
  light(0.00037);
  sum_up(); /* in solve */
  ++calls_made;
}

APART static void report(void) {
  sum_up(); /* in report */
  ++calls_made;
}

/* Each stretch is shorter than the time between two samples. */
static void steps(void) {
  for (int step = 0; step < 600; ++step) {
    solve(getenv("HALVED") != NULL ? 0.000555 : 0.00111);
    report();
  }
}

static void one_rank_has_more(void) {
  for (int step = 0; step < 100; ++step) {
    heavy(0.0034);
    if (rank == 1) inlined(0.003);
    MPI_Barrier(WORLD);
  }
}

static void between_polls(void) {
  int found = 0;
  for (int step = 0; step < 100; ++step) {
    light(0.002);
    MPI_Iprobe(MPI_ANY_SOURCE, 0, WORLD, &found, MPI_STATUS_IGNORE);
  }
  for (const double end = cpu_seconds() + 0.1; cpu_seconds() < end;) {
    for (int poll = 0; poll < 1000; ++poll) MPI_Iprobe(MPI_ANY_SOURCE, 0, WORLD, &found, MPI_STATUS_IGNORE);
  }
}

static void* work_in_thread(void* unused) {
  heavy(0.2);
  return unused;
}

static void in_a_thread(void) {
  pthread_t thread;
  pthread_create(&thread, NULL, work_in_thread, NULL);
  pthread_join(thread, NULL);
  MPI_Barrier(WORLD);
}

static volatile sig_atomic_t caught[NSIG];
static int log_file = -1;

static void count_signal(int number) {
  ++caught[number];
  if (log_file >= 0) CHECK(write(log_file, "x", 1) == 1);
}

static void set_all_handlers(void (*handler)(int)) {
  const struct sigaction action = {.sa_handler = handler};
  for (int number = 1; number < NSIG; ++number) sigaction(number, &action, NULL);
}

/* Ticks fall inside these calls too, since they take most of the time. */
static void call_the_kernel(double seconds) {
  static char block[1 << 20];
  const struct timespec moment = {0, 1000};
  const int zeros = open("/dev/zero", O_RDONLY);
  for (const double end = cpu_seconds() + seconds; cpu_seconds() < end;) {
    CHECK(nanosleep(&moment, NULL) == 0 && ppoll(NULL, 0, &moment, NULL) == 0);
    CHECK(read(zeros, block, sizeof block) == sizeof block);
  }
  close(zeros);
}

static void own_signals(void) {
  sigset_t all;
  sigset_t none;
  sigset_t pending;
  const struct timespec moment = {0, 100000};
  sigfillset(&all);
  sigemptyset(&none);

  set_all_handlers(SIG_DFL);
  call_the_kernel(0.3);
  set_all_handlers(count_signal);
  heavy(0.05);
  for (int number = 1; number < NSIG; ++number) CHECK(caught[number] == 0);

  sigprocmask(SIG_BLOCK, &all, NULL);
  heavy(0.05);
  sigpending(&pending);
  CHECK(sigisemptyset(&pending) && sigtimedwait(&all, NULL, &moment) == -1 && errno == EAGAIN);
  CHECK(ppoll(NULL, 0, &moment, &none) == 0);
  sigprocmask(SIG_SETMASK, &none, NULL);

  log_file = open("signals.log", O_WRONLY | O_CREAT, 0666);
  setitimer(ITIMER_PROF, &(struct itimerval){{0, 10000}, {0, 10000}}, NULL);
  heavy(0.2);
  setitimer(ITIMER_PROF, &(struct itimerval){{0, 0}, {0, 0}}, NULL);
  CHECK(caught[SIGPROF] > 0);
  set_all_handlers(SIG_DFL);

  /* The C library signals every thread for this. */
  pthread_t thread;
  pthread_create(&thread, NULL, work_in_thread, NULL);
  CHECK(setuid(getuid()) == 0);
  pthread_join(thread, NULL);

  const pid_t child = fork();
  if (child == 0) {
    heavy(0.02);
    execlp("sh", "sh", "-c", "exit 7", NULL);
  }
  int status = 0;
  CHECK(waitpid(child, &status, 0) == child && WIFEXITED(status) && WEXITSTATUS(status) == 7);
  MPI_Barrier(WORLD);
}

/* Its unwind table does not know what it does to the stack, as with many hand-written kernels. */
void misdescribed(long rounds);
__asm__(
    ".text; .type misdescribed, @function; misdescribed: .cfi_startproc; push %rbp; mov $0xdead0000, %ebp;"
    "push %rbp; 1: dec %rdi; jnz 1b; .cfi_def_cfa %rbp, 16; mov $100000000, %edi; 2: dec %rdi; jnz 2b;"
    "pop %rbp; pop %rbp; ret; .cfi_endproc; .size misdescribed, . - misdescribed");

static void in_coroutine(void) {
  light(0.05);
  MPI_Barrier(WORLD);
}

APART static void recurse(int depth) {
  volatile char sized_late[depth % 7 + 1] __attribute__((aligned(64)));
  sized_late[0] = 1;
  if (depth > 0) {
    recurse(depth - 1);
  } else {
    heavy(0.1);
    MPI_Barrier(WORLD);
  }
  calls_made += sized_late[0];
}

static void odd_stacks(void) {
  misdescribed(100000000);
  MPI_Barrier(WORLD);
  ucontext_t outside;
  ucontext_t inside;
  getcontext(&inside);
  inside.uc_stack = (stack_t){.ss_sp = malloc(1 << 18), .ss_size = 1 << 18};
  inside.uc_link = &outside;
  makecontext(&inside, in_coroutine, 0);
  swapcontext(&outside, &inside);
  recurse(5);
  recurse(1000);
}

SCENARIOS(MPI_THREAD_FUNNELED, SCENARIO(steps), SCENARIO(one_rank_has_more), SCENARIO(between_polls),
          SCENARIO(in_a_thread), SCENARIO(own_signals), SCENARIO(odd_stacks))
