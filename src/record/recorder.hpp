// Turns what the wrappers see into the part's records. It knows nothing of MPI's types.
//
// It is made when the library is loaded, if FORESIM_PARTS is set, and never destroyed: programs still
// write files while they exit. Its own time falls inside the calls, never in the gaps between them.
#pragma once

#include <mutex>
#include <span>
#include <string>
#include <unordered_map>

#include "record/call_sites.hpp"
#include "record/sampler.hpp"
#include "record/threads.hpp"

namespace foresim::record {

enum class Outcome : std::uint8_t { done, failed, unmodelled };

class Recorder {
 public:
  explicit Recorder(std::string folder);

  // Null when this call is not to be recorded.
  static Recorder* for_this_call() { return this_thread.nested ? nullptr : running(); }
  static Recorder* running() { return instance.load(std::memory_order_relaxed); }
  // For the rest of the process. One process of the job gives the reason.
  void stop(std::string_view reason);

  Threads& threads() { return threads_; }
  Stacks& stacks() { return stacks_; }

  // Before the ranks meet in MPI_Init.
  void introduce(double score);
  // MPI_Init has returned.
  void identify(int rank, int ranks, std::string_view library);

  // MPI_Finalize has returned.
  void stop_sampling();
  // Before this process, or another, may be ended.
  void sync_part() { part_.sync(); }
  // Another library may be given the addresses of one that is gone.
  void forget_unloaded_sites();

  std::uint32_t define_file(std::string_view path);
  // Members are world ranks; none stands for the parent's.
  trace::CommunicatorId define_communicator(const trace::CommunicatorId* parent, int tag,
                                            std::span<const int> local, std::span<const int> remote,
                                            std::span<const trace::Dimension> grid);

  // Accounts for the gap so far, before a call that is entered only once it has returned, if at all.
  void settle_gap(Thread& thread, Nanoseconds start, bool polling) {
    if (start < thread.next_reading) return;
    const std::lock_guard guard(lock_);
    measure_gap(thread, polling);
  }

  // Both write the thread's operations, and return the first request that those were given.
  trace::RequestId enter(Thread& thread, const Function& function, Caller caller, Nanoseconds start,
                         bool polling, const Repeatable* repeatable);
  trace::RequestId leave(Thread& thread, Outcome outcome);

  // Around a callback that the thread's open call runs. The call goes on at the thread's `call_start`.
  void suspend(Thread& thread, CallbackKind kind);
  void resume(Thread& thread, CallSite& call);

  // The short way, for a call that does just what the last one from its site did: nothing is described or
  // encoded. Where it does not apply, these write nothing and the call goes the usual way.
  bool enter_again(Thread& thread, const Function& function, Caller caller, Nanoseconds start,
                   const Arguments& arguments, std::optional<trace::CommunicatorId>& receives_on);
  bool leave_again(Thread& thread, const trace::Operation* outcome);
  // A handle has been freed, so the same arguments may come to mean something else.
  void forget_repeats() { epoch_.fetch_add(1, std::memory_order_relaxed); }

  // As the wrapper of a call, or of an empty poll with no site, returns. It may wait for another rank's turn.
  [[gnu::always_inline]] void begin_stretch(Thread& thread, CallSite* site) {
    StretchSite* stretches = site != nullptr ? &site->stretches : nullptr;
    if (&thread == sampled_ && !sampler_.begin_stretch(stretches)) prepare_stretch(thread, stretches);
  }
  // The thread has nothing to do, and says so to the system.
  void yield();

  // The thread's operations are candidates.
  void add_empty_poll(Thread& thread, const Function& function, Caller caller, Nanoseconds start);
  // Changes whenever a run of empty polls ends.
  std::uint64_t poll_run() const { return poll_run_.load(std::memory_order_relaxed); }

 private:
  static inline constinit std::atomic<Recorder*> instance = nullptr;

  static void on_tick(const ucontext_t& context);

  void continue_in_child();
  void start_stacks();
  void check_part();
  void measure_gap(Thread& thread, bool polling);
  void credit_work_behind_polls(Thread& thread);
  void end_stretch(Thread& thread, const Function& next, Nanoseconds start, bool is_written);
  void prepare_stretch(Thread& thread, StretchSite* site);
  Nanoseconds end_of_call(Thread& thread);
  void end_file_call(Thread& thread, CallSite& site);
  void switch_to(const Thread& thread);
  void put_away();
  void put_samples(const Thread& thread);
  void put_path(Thread& thread, CallSite& site, Caller caller);
  void forget_paths();
  void put_entry(Thread& thread, CallSite& site, Caller caller, Nanoseconds start);
  void put_delay(Nanoseconds time);
  bool repeats(std::span<const trace::Operation> operations, const std::vector<Fields>& last);
  void put_operations(std::span<const trace::Operation> operations, std::vector<Fields>& last);
  void extend_polls(const Thread& thread, Nanoseconds until);
  void end_polls();

  SpinLock lock_;
  PartWriter part_;
  Stacks stacks_{part_};
  CallSites sites_{part_, stacks_};
  Threads threads_;
  Sampler sampler_;
  const Thread* sampled_ = nullptr;
  bool has_ticks_ = false;
  Nanoseconds observing_time_ = 0;  // at the start of the sampled thread's open call

  Nanoseconds gap_start_ = 0;      // the last record's time, or the end of the last empty poll
  Away away_;                      // since gap_start_
  Nanoseconds parallel_work_ = 0;  // likewise
  std::uint32_t writing_thread_ = 0;
  const Thread* last_caller_ = nullptr;
  const Thread* undisturbed_ = nullptr;  // whose `enter` is the last record
  // Until a second thread calls MPI, what other threads do during a call is taken for a pool's spinning.
  bool several_callers_ = false;
  trace::RequestId latest_request_ = 0;
  std::atomic<std::uint64_t> epoch_ = 1;

  Thread* poller_ = nullptr;  // who began the open run of empty polls
  CallSite* poll_site_ = nullptr;
  std::vector<trace::Operation> candidates_;
  std::atomic<std::uint64_t> poll_run_ = 1;

  std::unordered_map<std::string, std::uint32_t> files_;
  std::uint32_t defined_files_ = 0;
  trace::CommunicatorId latest_communicator_ = trace::world;
};

[[gnu::always_inline]] inline bool Recorder::enter_again(Thread& thread, const Function& function,
                                                         Caller caller, Nanoseconds start,
                                                         const Arguments& arguments,
                                                         std::optional<trace::CommunicatorId>& receives_on) {
  const std::lock_guard guard(lock_);
  CallSite& site = sites_.find(function, caller);
  const std::optional<trace::CommunicatorId> communicator = site.last.receives_on;
  if (site.last_epoch != epoch_.load(std::memory_order_relaxed) || differ(site.last.arguments, arguments) ||
      start >= thread.next_reading || poller_ != nullptr || writing_thread_ != thread.number ||
      away_.core_wait + away_.sleep + parallel_work_ != 0 ||
      (&thread == sampled_ && sampler_.is_watching()) || stacks_.has_samples() ||
      (site.path != nullptr && (site.path->ends_in_interpreter || !site.path->is_present(caller.stack))) ||
      !part_.put_bare(entry_head(site.number, false), start))
    return false;
  if (&thread == sampled_) sampler_.end_stretch(function, start - gap_start_);
  gap_start_ = start;
  thread.open_call = thread.last_call = &site;
  last_caller_ = undisturbed_ = &thread;
  receives_on = communicator;
  return true;
}

[[gnu::always_inline]] inline bool Recorder::leave_again(Thread& thread, const trace::Operation* outcome) {
  const std::lock_guard guard(lock_);
  const std::vector<Fields>& last = thread.open_call->leaving;
  const bool same =
      outcome == nullptr ? last.empty() : last.size() == 1 && !differ(to_fields(*outcome, 0), last[0]);
  const Nanoseconds end = thread.clock.now();
  if (!same || undisturbed_ != &thread || end >= thread.next_reading ||
      !part_.put_bare(head_of(Record::leave), end))
    return false;
  gap_start_ = end;
  thread.open_call = nullptr;
  undisturbed_ = nullptr;
  return true;
}

}  // namespace foresim::record
