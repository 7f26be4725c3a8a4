#include "formats/import/call_assembler.hpp"

#include <fmt/core.h>

namespace foresim::formats {
namespace {

using trace::Action;
using trace::Kind;
using trace::Operation;

// As in the recorder, a shorter gap between two empty polls is the loop around them.
constexpr Duration polling_loop = std::chrono::microseconds{1};

bool may_have_request(const Operation& operation) {
  return operation.family() == trace::Family::message || operation.action == Action::collective;
}

// Tracers tell of a message's arrival, or of a collective, only as the call returns.
bool is_described_late(const Callee& callee) {
  return callee.mpi != nullptr && callee.is(MpiFunction::Form::blocking) &&
         (callee.kind == Kind::receive || callee.mpi->sends_and_receives() || callee.needs_description);
}

}  // namespace

Operation completion_of(const Operation& posted, trace::RequestId request) {
  Operation completion{.action = Action::complete, .request = request};
  if (posted.action != Action::receive || posted.has(trace::Flag::cancelled)) return completion;
  completion.flags = trace::Flag::received;
  completion.peer = posted.peer;
  completion.tag = posted.tag;
  completion.communicator = posted.communicator;
  completion.bytes = posted.bytes;
  return completion;
}

Callee define_callee(ImportedTrace& trace, const MpiFunction& mpi) {
  return {trace.function(mpi.name, mpi.kind), mpi.kind, &mpi, mpi.needs_description()};
}

Callee define_callee(ImportedTrace& trace, std::string_view name, Kind kind) {
  return {trace.function(name, kind), kind};
}

CallAssembler::CallAssembler(ImportedTrace& trace, trace::Rank rank, Duration begin, Counts& counts)
    : trace_(trace), rank_(rank), counts_(counts), previous_end_(begin) {}

const Callee* CallAssembler::inside(Thread thread) const {
  return thread < calls_.size() && calls_[thread].callee ? &*calls_[thread].callee : nullptr;
}

void CallAssembler::enter(Thread thread, const Callee& callee, Duration time, std::uint32_t path) {
  cut_running(time);
  if (thread >= calls_.size()) calls_.resize(thread + 1);
  OpenCall& open = calls_[thread];
  open.callee = callee;
  open.entered = time;
  open.cut = open.described = false;
  open.awaited.reset();
  open.call.clear();
  open.call.function = callee.function;
  open.call.site = path != 0 ? trace_.definitions().frames[path - 1].site : 0;
  open.call.path = path;
  open.call.thread = thread;
  open.call.start = time;
  running_ = thread;
}

void CallAssembler::leave(Thread thread, Duration time) {
  OpenCall& open = calls_[thread];
  const Callee callee = *open.callee;
  if (open.cut) {
    cut_running(time);
    // While another thread was in its call, the main one went on working.
    open.call.start = thread == 0 ? previous_end_ : time;
  }
  open.callee.reset();
  running_.reset();
  finalized_ = finalized_ || callee.kind == Kind::finalize;
  if (!open.described && callee.needs_description) {
    open.call.unmodelled = true;
    undescribed_requests_ += callee.is(MpiFunction::Form::immediate) ? 1 : 0;
  } else if (!open.described && callee.mpi != nullptr && callee.is(MpiFunction::Form::blocking) &&
             callee.mpi->handler.starts_with("wait_")) {
    ++counts_.empty_waits;
    open.call.unmodelled = undescribed_requests_ > 0;
    undescribed_requests_ -= open.call.unmodelled ? 1 : 0;
  }
  if (open.cut && open.call.operations.empty() && thread != 0) return;
  if (open.described || !callee.is(MpiFunction::Form::poll) || open.cut || stated_)
    return hand_on(open, time);

  const trace::Call& poll = open.call;
  if (polls_.count > 0 && polls_.function == poll.function && polls_.thread == thread &&
      poll.start - polls_.end() < polling_loop) {
    ++polls_.count;
  } else {
    end_polls();
    polls_ = poll;
    polls_.start = std::max(poll.start, previous_end_);
    polls_.work = polls_.start - previous_end_;
  }
  previous_end_ = std::max(time, previous_end_);
  polls_.duration = std::max(previous_end_ - polls_.start, Duration::zero());
}

void CallAssembler::mark_region(std::uint32_t function, Action action, Duration time) {
  cut_running(time);
  mark_.function = function;
  mark_.start = time;
  mark_.operations.front().action = action;
  append(mark_, time);
}

void CallAssembler::add(Thread thread, const Operation& operation) {
  OpenCall& open = calls_[thread];
  open.described = true;
  count(operation);
  if (open.awaited && (operation.action == Action::receive || operation.action == Action::collective)) {
    trace_.fill(rank_, *open.awaited->gap, operation);
    open.call.operations.push_back(completion_of(operation, open.awaited->operation.request));
    open.awaited.reset();
    return;
  }
  open.call.operations.push_back(operation);
}

void CallAssembler::post(Thread thread, RequestKey key, Operation operation) {
  operation.request = ++last_request_;
  if (!is_open(operation)) count(operation);
  calls_[thread].described = true;
  calls_[thread].call.operations.push_back(operation);
  requests_[key] = {operation};
}

void CallAssembler::post_unknown(Thread thread, RequestKey key) {
  post(thread, key, open_operation(trace::no_request));
  calls_[thread].unknown.push_back(key);
  ++counts_.unknown_receives;
}

bool CallAssembler::complete(Thread thread, RequestKey key, const Operation* outcome) {
  const auto found = requests_.find(key);
  if (found == requests_.end()) return false;
  Request request = found->second;
  requests_.erase(found);
  const trace::RequestId id = request.operation.request;
  if (is_open(request.operation)) {
    if (outcome == nullptr) return false;
    --counts_.unknown_receives;
    count(request.operation = *outcome);
    if (request.gap) trace_.fill(rank_, *request.gap, *outcome);
  }
  OpenCall& open = calls_[thread];
  open.described = true;
  if (!request.gap && running_) {
    // The call that posted it may not have been handed on yet.
    OpenCall& poster = calls_[*running_];
    const auto posted = std::ranges::find_if(poster.call.operations, [&](const Operation& operation) {
      return operation.request == id && operation.action != Action::complete;
    });
    if (posted != poster.call.operations.end()) {
      if (is_open(*posted)) poster.unknown.erase(std::ranges::find(poster.unknown, key));
      *posted = request.operation;
      posted->request = *running_ == thread ? trace::no_request : id;
      if (*running_ == thread) return true;
    }
  }
  open.call.operations.push_back(completion_of(request.operation, id));
  return true;
}

void CallAssembler::count(const Operation& operation) {
  if (operation.has(trace::Flag::cancelled)) return;
  counts_.sends += operation.action == Action::send ? 1 : 0;
  counts_.receives += operation.action == Action::receive ? 1 : 0;
}

void CallAssembler::note(const Oddity& what, Duration time) {
  trace_.notes().count(what, [&] { return fmt::format("{:.9f} s on rank {}", to_seconds(time), rank_); });
}

void CallAssembler::finish(Duration end) {
  for (Thread thread = 0; thread < calls_.size(); ++thread) {
    if (inside(thread) == nullptr) continue;
    // Tracers stop inside MPI_Finalize.
    if (calls_[thread].callee->kind != Kind::finalize) {
      note({"records_end_in_call", "a rank's records end inside a call, so the run may have been cut short"},
           end);
      calls_[thread].call.unfinished = true;
      trace_.definitions().complete = false;
    }
    leave(thread, end);
  }
  end_polls();
  if (finalized_ || end <= previous_end_) return;
  trace::Call last{.function = trace_.function("end of trace", Kind::finalize), .count = 0, .start = end};
  append(last, end);
}

void CallAssembler::cut_running(Duration time) {
  if (!running_) return;
  OpenCall& open = calls_[*running_];
  running_.reset();
  std::vector<Operation> completions;
  for (Operation& operation : open.call.operations) {
    if (!may_have_request(operation) || operation.request != trace::no_request) continue;
    operation.request = ++last_request_;
    completions.push_back(completion_of(operation, operation.request));
  }
  if (is_described_late(*open.callee)) {
    open.awaited = {open.call.operations.emplace_back(open_operation(++last_request_))};
  }
  hand_on(open, time);
  open.cut = true;
  open.call.count = 0;
  open.call.operations = std::move(completions);
}

void CallAssembler::hand_on(OpenCall& open, Duration end) {
  ImportedTrace::Gap gap = append(open.call, end);
  for (const RequestKey key : open.unknown) {
    if (const auto request = requests_.find(key); request != requests_.end()) request->second.gap = gap;
    gap = ImportedTrace::next_gap(gap);
  }
  open.unknown.clear();
  if (open.awaited && !open.cut) open.awaited->gap = gap;
}

ImportedTrace::Gap CallAssembler::append(trace::Call& call, Duration end) {
  end_polls();
  call.start = std::max(call.start, previous_end_);
  call.work = call.start - previous_end_;
  previous_end_ = std::max(end, call.start);
  call.duration = previous_end_ - call.start;
  if (!stated_) return trace_.append(rank_, call);
  trace::Call stated = call;
  using trace::Call;
  for (const auto time : {&Call::work, &Call::sleep, &Call::core_wait, &Call::inner_work, &Call::inner_delay,
                          &Call::io_delay, &Call::waited, &Call::parallel_work, &Call::memory_wait})
    stated.*time = (*stated_).*time;
  stated.traffic = stated_->traffic;
  stated.footprint = stated_->footprint;
  stated_.reset();
  return trace_.append(rank_, stated);
}

void CallAssembler::end_polls() {
  if (polls_.count > 0) trace_.append(rank_, polls_);
  polls_.count = 0;
}

}  // namespace foresim::formats
