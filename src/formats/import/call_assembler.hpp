// Makes one rank's calls from a tracer's records, given in order of time: a thread enters a function, things
// happen, and it leaves. The time between calls is work.
//
// A rank is one sequence, so a call that another thread's call or mark interrupts is cut in two: the first
// piece starts its operations, and the last waits for them. A run of empty polls becomes one call.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "formats/import/imported_trace.hpp"
#include "formats/import/mpi_functions.hpp"

namespace foresim::formats {

struct Callee {
  std::uint32_t function = 0;
  trace::Kind kind = trace::Kind::other;
  const MpiFunction* mpi = nullptr;
  bool needs_description = false;  // with no operation it is unmodelled

  bool is(MpiFunction::Form form) const {
    return (mpi == nullptr ? MpiFunction::Form::blocking : mpi->form) == form;
  }
};

trace::Operation completion_of(const trace::Operation& posted, trace::RequestId request);

Callee define_callee(ImportedTrace& trace, const MpiFunction& mpi);
Callee define_callee(ImportedTrace& trace, std::string_view name, trace::Kind kind);

class CallAssembler {
 public:
  using Thread = std::uint32_t;      // 0 is the rank's main thread
  using RequestKey = std::uint64_t;  // the tracer's name for a request

  // What tells whether the tracer recorded how requests end.
  struct Counts {
    std::uint64_t sends = 0;
    std::uint64_t receives = 0;
    std::uint64_t unknown_receives = 0;  // posted, and never completed
    std::uint64_t empty_waits = 0;
  };

  CallAssembler(ImportedTrace& trace, trace::Rank rank, Duration begin, Counts& counts);

  // The function that the thread is in, or null.
  const Callee* inside(Thread thread) const;
  Duration entered(Thread thread) const { return calls_[thread].entered; }
  // Those of the thread's call so far.
  std::vector<trace::Operation>& operations(Thread thread) { return calls_[thread].call.operations; }

  // For a format that knows more than the gap: the next call or mark takes these times, but for its start and
  // duration.
  void state_times(std::optional<trace::Call> times) { stated_ = std::move(times); }

  void enter(Thread thread, const Callee& callee, Duration time, std::uint32_t path = 0);
  void leave(Thread thread, Duration time);
  // A mark of the main thread's, outside its calls.
  void mark_region(std::uint32_t function, trace::Action action, Duration time);

  // These need the thread to be inside a call. What is added is over when the call returns.
  void add(Thread thread, const trace::Operation& operation);
  void post(Thread thread, RequestKey key, trace::Operation operation);
  void post_unknown(Thread thread, RequestKey key);
  // `outcome` says what an unknown request was. Returns false if there is no such request.
  bool complete(Thread thread, RequestKey key, const trace::Operation* outcome = nullptr);
  void forget(RequestKey key) { requests_.erase(key); }

  void note(const Oddity& what, Duration time);
  void finish(Duration end);

 private:
  struct Request {
    trace::Operation operation;
    std::optional<ImportedTrace::Gap> gap;  // if it is open, and its call has been handed on
  };

  struct OpenCall {
    std::optional<Callee> callee;
    trace::Call call;
    Duration entered{};
    bool cut = false;
    bool described = false;
    std::vector<RequestKey> unknown;  // of its open operations, in order
    std::optional<Request> awaited;   // what a cut call was going to receive or take part in
  };

  void count(const trace::Operation& operation);
  void cut_running(Duration time);
  void hand_on(OpenCall& open, Duration end);
  ImportedTrace::Gap append(trace::Call& call, Duration end);
  void end_polls();

  ImportedTrace& trace_;
  trace::Rank rank_;
  Counts& counts_;
  std::vector<OpenCall> calls_;    // by thread
  std::optional<Thread> running_;  // whose call has not been cut
  absl::flat_hash_map<RequestKey, Request> requests_;
  trace::RequestId last_request_ = trace::no_request;
  std::uint64_t undescribed_requests_ = 0;
  Duration previous_end_;
  trace::Call mark_{.count = 0, .operations = {{}}};
  trace::Call polls_{.count = 0};
  std::optional<trace::Call> stated_;
  bool finalized_ = false;
};

}  // namespace foresim::formats
