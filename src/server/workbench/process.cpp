#include "server/workbench/process.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <filesystem>
#include <fstream>
#include <optional>
#include <set>
#include <sstream>
#include <utility>

#include "server/spawn.hpp"
#include "units/format.hpp"

namespace foresim::server {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t head_bytes = 32 << 10;
constexpr std::size_t tail_bytes = 64 << 10;
constexpr auto grace_of_offspring = 3s;
constexpr auto grace_of_program = 20s;

struct Kin {
  pid_t id = 0;
  pid_t parent = 0;
  pid_t session = 0;
};

std::vector<Kin> all_processes() {
  std::vector<Kin> all;
  std::error_code unreadable;
  for (const auto& entry : std::filesystem::directory_iterator("/proc", unreadable)) {
    Kin kin{.id = std::atoi(entry.path().filename().c_str())};
    std::string line;
    if (kin.id == 0 || !std::getline(std::ifstream(entry.path() / "stat"), line, '\0')) continue;
    std::istringstream fields(line.substr(line.rfind(')') + 1));
    char state = 0;
    pid_t group = 0;
    if (fields >> state >> kin.parent >> group >> kin.session) all.push_back(kin);
  }
  return all;
}

// Neither a group nor a session holds them all: Open MPI gives each rank a group, and MPICH a session.
void kill_offspring(pid_t leader) {
  const std::vector<Kin> all = all_processes();
  std::set<pid_t> family{leader};
  for (std::size_t known = 0; known != family.size();) {
    known = family.size();
    for (const Kin& kin : all) {
      if (family.contains(kin.parent) || family.contains(kin.session)) family.insert(kin.id);
    }
  }
  family.erase(leader);
  for (const pid_t id : family) kill(id, SIGKILL);
}

// Leaves it unreaped, so that no other process can be given its number.
bool has_exited(pid_t child) {
  siginfo_t info{};
  return waitid(P_PID, child, &info, WEXITED | WNOHANG | WNOWAIT) != 0 || info.si_pid != 0;
}

}  // namespace

void Transcript::append(std::string_view bytes) {
  const std::lock_guard lock(mutex_);
  size_ += bytes.size();
  const std::size_t room = std::min(head_bytes - head_.size(), bytes.size());
  head_ += bytes.substr(0, room);
  tail_ += bytes.substr(room);
  if (tail_.size() > tail_bytes) tail_.erase(0, tail_.size() - tail_bytes);
}

std::string Transcript::text() const {
  const std::lock_guard lock(mutex_);
  const Bytes left_out{size_ - head_.size() - tail_.size()};
  if (left_out == Bytes{}) return head_ + tail_;
  return fmt::format("{}\n[{} left out]\n{}", head_, to_text(left_out), tail_);
}

std::uint64_t Transcript::size() const {
  const std::lock_guard lock(mutex_);
  return size_;
}

Process::Process(const std::vector<std::string>& command, std::function<void(const End&)> on_end) {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) throw std::system_error(errno, std::generic_category(), "pipe");
  try {
    child_ = spawn_apart(command, ends[1]);
  } catch (const std::exception&) {
    for (const int end : ends) close(end);
    throw;
  }
  close(ends[1]);
  output_ = ends[0];
  watcher_ = std::thread([this, on_end = std::move(on_end)] {
    const int status = watch();
    on_end({status, cancelled_, transcript_.text()});
  });
}

Process::~Process() {
  cancel();
  watcher_.join();
}

bool Process::read_output(std::chrono::milliseconds patience) {
  pollfd ready{.fd = output_, .events = POLLIN};
  if (poll(&ready, 1, static_cast<int>(patience.count())) <= 0) return false;
  std::array<char, 1 << 16> bytes;
  const ssize_t count = read(output_, bytes.data(), bytes.size());
  if (count > 0) transcript_.append({bytes.data(), static_cast<std::size_t>(count)});
  if (count == 0) close(std::exchange(output_, -1));  // poll then only waits
  return count > 0;
}

int Process::watch() {
  using Clock = std::chrono::steady_clock;
  std::optional<Clock::time_point> asked;
  while (!has_exited(child_)) {
    read_output(50ms);
    if (!cancelled_) continue;
    if (!asked) {
      asked = Clock::now();
      kill(child_, SIGTERM);
    }
    if (Clock::now() - *asked > grace_of_offspring) kill_offspring(child_);
    if (Clock::now() - *asked > grace_of_program) kill(child_, SIGKILL);
  }
  kill_offspring(child_);
  // A few reads empty a pipe, unless a program that got away still writes to it.
  for (int reads = 0; reads < 32 && read_output(0ms); ++reads) continue;
  if (output_ >= 0) close(output_);
  int status = 0;
  waitpid(child_, &status, 0);
  return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

}  // namespace foresim::server
