#include "collect/job_process.hpp"

#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstring>

#include "errors/input_error.hpp"

namespace foresim::collect {
namespace {

int last_interruption = 0;

// One that we were started to ignore, as under nohup, is for the job alone.
void note_signal(int number) {
  struct sigaction action {};
  sigaction(number, nullptr, &action);
  if ((number == SIGINT || number == SIGTERM || number == SIGHUP) && action.sa_handler != SIG_IGN)
    last_interruption = number;
}

// While it lives, these signals wait to be asked for.
class HeldSignals {
 public:
  HeldSignals() : on_child_(std::signal(SIGCHLD, SIG_DFL)) {
    sigemptyset(&held_);
    for (const int number : {SIGCHLD, SIGINT, SIGTERM, SIGHUP, SIGUSR1, SIGUSR2}) sigaddset(&held_, number);
    pthread_sigmask(SIG_BLOCK, &held_, &before_);
  }
  HeldSignals(const HeldSignals&) = delete;
  HeldSignals& operator=(const HeldSignals&) = delete;
  ~HeldSignals() {
    // A signal to the whole group may have ended the job before we saw our own copy.
    const timespec at_once{};
    for (siginfo_t signal{}; sigtimedwait(&held_, &signal, &at_once) > 0;) note_signal(signal.si_signo);
    pthread_sigmask(SIG_SETMASK, &before_, nullptr);
    std::signal(SIGCHLD, on_child_);
  }

  const sigset_t& mask_before() const { return before_; }

  siginfo_t wait() const {
    siginfo_t signal{};
    while (sigwaitinfo(&held_, &signal) < 0) continue;
    note_signal(signal.si_signo);
    return signal;
  }

 private:
  void (*on_child_)(int);
  sigset_t held_{};
  sigset_t before_{};
};

std::vector<char*> as_argument_list(std::vector<std::string>& words) {
  std::vector<char*> list;
  list.reserve(words.size() + 1);
  for (std::string& word : words) list.push_back(word.data());
  list.push_back(nullptr);
  return list;
}

std::vector<std::string> environment_with(const std::map<std::string, std::string>& variables) {
  std::vector<std::string> entries;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    if (!variables.contains(std::string(*entry, std::strcspn(*entry, "=")))) entries.emplace_back(*entry);
  }
  for (const auto& [name, value] : variables) entries.push_back(fmt::format("{}={}", name, value));
  return entries;
}

pid_t spawn(std::vector<std::string> command, std::vector<std::string> environment, JobOutput where,
            const sigset_t& mask) {
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  if (where == JobOutput::standard_error)
    posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setsigmask(&attributes, &mask);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
  pid_t child = 0;
  const int error = posix_spawnp(&child, command.front().c_str(), &actions, &attributes,
                                 as_argument_list(command).data(), as_argument_list(environment).data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  if (error == 0) return child;

  const char* mend = "";
  if (error == ENOEXEC) mend = "; a script needs a first line such as #!/bin/sh";
  if (error == ENOENT && command.front().find(' ') != std::string::npos)
    mend = "; give the command without quotes around it";
  throw InputError("cannot run \"{}\": {}{}", command.front(), std::strerror(error), mend);
}

}  // namespace

int run_job(const std::vector<std::string>& command, const std::map<std::string, std::string>& variables,
            JobOutput where) {
  std::fflush(nullptr);
  const HeldSignals signals;
  const pid_t child = spawn(command, environment_with(variables), where, signals.mask_before());
  int status = 0;
  while (waitpid(child, &status, WNOHANG) == 0) {
    const siginfo_t signal = signals.wait();
    // The terminal has sent its Ctrl-C to the job as well, and a second would make mpirun skip its clean-up.
    if (signal.si_signo != SIGCHLD && !(signal.si_signo == SIGINT && signal.si_code == SI_KERNEL))
      kill(child, signal.si_signo);
  }
  return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

int interruption() { return last_interruption; }

}  // namespace foresim::collect
