#include "record/turns.hpp"

#include <fcntl.h>
#include <linux/futex.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <climits>
#include <utility>

#include "record/clock.hpp"
#include "record/identity.hpp"
#include "record/system.hpp"

namespace foresim::record {
namespace {

// A rank may spin on memory that it shares with one that waits, and that looks like computing.
constexpr Nanoseconds longest_surprise = 2'000'000'000;
constexpr Nanoseconds holder_check_interval = 20'000'000;
constexpr Nanoseconds least_patience = 2'000'000;
constexpr Nanoseconds least_nap = 30'000;

void sleep_on(std::atomic<std::uint32_t>& word, std::uint32_t value, Nanoseconds time) {
  const timespec limit{time / 1'000'000'000, time % 1'000'000'000};
  syscall(SYS_futex, &word, FUTEX_WAIT, value, &limit);
}

}  // namespace

bool Turns::join(const std::string& folder) {
  const KeepErrno keep;
  const std::string& boot = boot_id();
  cpu_set_t own{};
  if (host_ != &no_host || boot.empty() || sched_getaffinity(0, sizeof own, &own) != 0) return false;
  path_ = folder + "/" + boot + ".turns";
  // Appending zeros leaves what the others have written, and makes a full disk an error here and no SIGBUS
  // later.
  const BriefFile file(path_.c_str(), O_RDWR | O_CREAT | O_APPEND);
  const auto is_whole = [&] {
    return std::cmp_greater_equal(lseek(file.descriptor(), 0, SEEK_END), sizeof(Host));
  };
  if (!file.is_open() ||
      !(is_whole() || file.write_at(std::string(sizeof(Host), '\0').data(), sizeof(Host), 0)))
    return false;
  void* mapped = mmap(nullptr, sizeof(Host), PROT_READ | PROT_WRITE, MAP_SHARED, file.descriptor(), 0);
  if (mapped == MAP_FAILED) return false;
  Host& host = *static_cast<Host*>(mapped);
  const std::uint32_t place = host.ranks.fetch_add(1);
  if (place >= most_ranks) return false;
  host_ = &host;
  slot_ = &host.slots[place];
  host.threads += threads_;
  const auto words = std::bit_cast<std::array<std::uint64_t, 16>>(own);
  for (std::size_t word = 0; word < words.size(); ++word) host.cores[word] |= words[word];
  return place == 0;
}

void Turns::close_list() {
  const KeepErrno keep;
  if (!path_.empty()) unlink(path_.c_str());
  int cores = 0;
  for (const auto& word : host_->cores) cores += std::popcount(word.load());
  cores_ = static_cast<std::uint32_t>(std::max(cores, 1));
  opened_ = monotonic_time();
}

void Turns::note_threads(std::uint32_t threads) {
  if (threads > threads_) host_->threads += threads - std::exchange(threads_, threads);
}

void Turns::wait_until_free() { wait_while(~0U); }

void Turns::wait_while_another_computes() { wait_while(running); }

// Each rank goes by its own clock, since ranks may be in different time namespaces.
void Turns::wait_while(std::uint32_t mask) {
  const KeepErrno keep;
  std::uint32_t watched = 0;
  Nanoseconds since = 0;
  Nanoseconds checked = 0;
  Nanoseconds holder_cpu = -1;
  for (std::uint32_t turn = 0; ((turn = host_->turn.load()) & mask) != 0 && turn != ticket_;) {
    const Nanoseconds now = monotonic_time();
    if (std::exchange(watched, turn) != turn) {
      since = checked = now;
      holder_cpu = -1;
    } else if (now - checked >= holder_check_interval) {
      checked = now;
      const Nanoseconds cpu = read_clock(host_->holder_clock);
      const bool is_blocked = (turn & running) != 0 && std::exchange(holder_cpu, cpu) == cpu;
      if (is_blocked || now - since > longest_surprise + host_->expected_length)
        return end(turn, now - since);
    }
    sleep_on(host_->turn, turn, holder_check_interval);
  }
}

Turns::Site& Turns::site_named(std::uint64_t name) {
  return host_->sites[(name * 0x9E3779B97F4A7C15U >> 32U) % host_->sites.size()];
}

bool Turns::is_among_first_at(std::uint64_t site, std::uint32_t ranks) {
  return site_named(site).visitors.fetch_add(1) < ranks;
}

Nanoseconds Turns::cheapest_fault(std::uint64_t site, Nanoseconds cost) {
  std::atomic<std::uint32_t>& cheapest = site_named(site).cheapest_fault;
  if (cheapest == 0 || cost < cheapest)
    cheapest = static_cast<std::uint32_t>(std::min<Nanoseconds>(cost, UINT32_MAX));
  return cheapest;
}

Nanoseconds Turns::credit(double share) const {
  return static_cast<Nanoseconds>(share * static_cast<double>(monotonic_time() - opened_)) - host_->lost;
}

bool Turns::take(Nanoseconds expected_length) {
  const KeepErrno keep;
  last_cost_ = 0;
  std::uint32_t ticket = (host_->tickets.fetch_add(1) % (1U << 30U) + 1) * 2;
  if (std::uint32_t free = 0; !host_->turn.compare_exchange_strong(free, ticket)) return false;
  clockid_t own_clock = 0;
  clock_getcpuclockid(getpid(), &own_clock);
  host_->holder_clock = own_clock;
  host_->expected_length = expected_length * ranks();  // of the wait for the others
  ticket_ = ticket;
  if (!wait_for_the_others(expected_length) ||
      !host_->turn.compare_exchange_strong(ticket, ticket | running)) {
    end(ticket_.exchange(0), ++last_cost_);
    return false;
  }
  ticket_ |= running;
  alone_since_ = monotonic_time();
  host_->expected_length = 2 * expected_length;
  return true;
}

// This costs the host nothing for as long as every core has a rank that computes.
bool Turns::wait_for_the_others(Nanoseconds expected_length) {
  const Nanoseconds start = monotonic_time();
  for (Nanoseconds last = start; holds();) {
    const std::uint32_t computing = count_computing();
    if (computing == 0) return true;
    const Nanoseconds waited = last - start;
    // The others may be waiting for this rank, in some way other than MPI.
    if (waited > longest_surprise + expected_length * ranks()) {
      last_cost_ = waited;
      return false;
    }
    if (last_cost_ > least_patience + 2 * expected_length + (waited - last_cost_)) return false;
    sleep_on(host_->turn, ticket_, std::clamp(waited / 16, least_nap, least_patience));
    const Nanoseconds before = std::exchange(last, monotonic_time());
    if (computing < cores_) last_cost_ += last - before;
  }
  return false;
}

std::uint32_t Turns::count_computing() const {
  const auto slots = std::span(host_->slots).first(std::min<std::size_t>(ranks(), most_ranks));
  return static_cast<std::uint32_t>(std::ranges::count_if(slots, [&](const Slot& slot) {
    return &slot != slot_ && slot.computing.load(std::memory_order_relaxed);
  }));
}

void Turns::release() {
  if (ticket_ == 0) return;
  const KeepErrno keep;
  last_cost_ += monotonic_time() - alone_since_;
  end(ticket_.exchange(0), last_cost_);
}

void Turns::end(std::uint32_t ticket, Nanoseconds cost) {
  if (!host_->turn.compare_exchange_strong(ticket, 0)) return;
  host_->lost += cost;
  syscall(SYS_futex, &host_->turn, FUTEX_WAKE, INT_MAX);
}

}  // namespace foresim::record
