// Simulated time and the events that lie in it. Events at one instant run in the order in which they were
// scheduled, so a run is the same every time.
#pragma once

#include <cstdint>
#include <vector>

#include "containers/prefetch.hpp"
#include "sim/kernel/agenda.hpp"

namespace foresim::sim {

// A call that can be stored: a registered handler, and the number of the thing that it is about.
// The default one does nothing.
struct Signal {
  std::uint32_t handler = 0;
  std::uint32_t subject = 0;

  explicit operator bool() const { return handler != 0; }
};

struct Handler {
  std::uint32_t id = 0;

  Signal operator()(std::uint32_t subject) const { return {id, subject}; }
};

class Engine {
 public:
  // No run is longer, which leaves room to add a few times without overflow.
  static constexpr Duration horizon = std::chrono::days{20};

  // What a run has cost, whatever the machine that it was simulated on.
  struct Counters {
    std::uint64_t events = 0;
    std::uint64_t solves = 0;
    std::uint64_t solved_flows = 0;
  };

  // For a method that takes the subject. The object must stay where it is.
  template <auto Method, typename Object>
  Handler handler(Object* object) {
    targets_.push_back(
        {[](void* self, std::uint32_t subject) { (static_cast<Object*>(self)->*Method)(subject); }, object});
    return {static_cast<std::uint32_t>(targets_.size() - 1)};
  }

  // With many ranks, most time goes to waiting for memory. The subject's record in `records` is prefetched
  // some time before `Method` may be called, and then `Fetch` is called, to prefetch what that record leads
  // to. It must change nothing, and bear with a subject that is out of date.
  template <auto Method, auto Fetch, typename Object, typename Records>
  Handler handler(Object* object, const Records& records) {
    const Handler added = handler<Method>(object);
    Target& target = targets_.back();
    target.records = &records;
    target.fetch_record = [](const void* all, std::uint32_t subject) {
      const auto& record = (*static_cast<const Records*>(all))[subject];
      prefetch(&record, sizeof record);
    };
    target.fetch = [](void* self, std::uint32_t subject) {
      (static_cast<const Object*>(self)->*Fetch)(subject);
    };
    return added;
  }

  void fetch(Signal signal) const {
    if (const Target& target = targets_[signal.handler]; target.fetch != nullptr)
      target.fetch(target.object, signal.subject);
  }
  // For a run whose state outgrows the processor's caches. For a smaller one it would be wasted work.
  void start_prefetching() { prefetches_ = true; }
  bool prefetches() const { return prefetches_; }

  Duration now() const { return agenda_.now(); }

  // `start` + `delay`. Throws InputError when that is past the longest run.
  static Duration later(Duration start, Duration delay) {
    if (delay > horizon - start) refuse_long_run();
    return start + delay;
  }

  // Calls the handler before returning. A handler that may start new things should be raised this way
  // only by code that is ready to be entered again.
  void raise(Signal signal) const {
    if (signal) targets_[signal.handler].call(targets_[signal.handler].object, signal.subject);
  }

  void at(Duration time, Signal signal) {
    if (!signal) return;
    if (time == now()) {
      due_.push_back(signal);
    } else {
      agenda_.add(time, signal);
    }
  }
  void after(Duration delay, Signal signal) { at(later(now(), delay), signal); }
  void soon(Signal signal) {
    if (signal) due_.push_back(signal);
  }

  // Raised once all events of this instant have run, so that many changes can be digested together.
  void before_time_moves(Signal signal) { settling_.push_back(signal); }

  // Events cannot be taken back, so the handler of one that no longer means anything says so.
  void dismiss_event() { ++dismissed_; }

  // Until no event is left. The time is then that of the last event that was not dismissed.
  void run();

  const Counters& counters() const { return counters_; }
  void count_solve(std::size_t flows) {
    ++counters_.solves;
    counters_.solved_flows += flows;
  }

 private:
  struct alignas(64) Target {
    void (*call)(void*, std::uint32_t) = nullptr;
    void* object = nullptr;
    void (*fetch)(void*, std::uint32_t) = nullptr;
    void (*fetch_record)(const void*, std::uint32_t) = nullptr;
    const void* records = nullptr;
  };

  [[noreturn]] static void refuse_long_run();

  void fetch_record(Signal signal) const {
    if (const Target& target = targets_[signal.handler]; target.fetch_record != nullptr)
      target.fetch_record(target.records, signal.subject);
  }

  void finish_instant();
  void run_prefetching();

  Counters counters_;
  std::uint64_t dismissed_ = 0;
  bool prefetches_ = false;
  std::vector<Target> targets_{1};
  Agenda<Signal> agenda_;
  std::vector<Signal> due_;
  std::vector<Signal> running_;
  std::vector<Signal> settling_;
};

}  // namespace foresim::sim
