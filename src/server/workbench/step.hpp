// One compiling, running or simulating, from its start to its outcome. Any thread may look at it.
#pragma once

#include <chrono>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "server/workbench/plans.hpp"
#include "server/workbench/process.hpp"
#include "server/workbench/stall_watch.hpp"

namespace foresim::server {

class Step {
 public:
  enum class State : std::uint8_t { running, done, ended_early, failed, cancelled, refused };

  struct Status {
    State state = State::running;
    double seconds = 0;
    std::string explanation;
    bool has_product = false;  // a run that failed may still leave a trace
    std::string early_end;     // of that trace
    bool cancelling = false;
    std::optional<Stall> stall;
  };

  // Given the path of a trace that the step has made, before the step counts as ended. It returns what is to
  // be said of the trace's early end, if it has one.
  using OnTrace = std::function<std::string(const std::string&)>;
  using Versions = std::map<std::string, std::filesystem::file_time_type>;  // of files

  // `inherited` are the inputs of the step that made its own.
  Step(Plan plan, Versions inherited, OnTrace on_trace);
  // One that could not begin.
  explicit Step(std::string refusal);

  const Plan& plan() const { return plan_; }
  const Versions& inputs() const { return inputs_; }
  std::vector<std::string> changed_inputs() const;
  Status status() const;
  std::uint64_t output_size() const { return process_ ? process_->transcript().size() : 0; }
  std::string output() const { return process_ ? process_->transcript().text() : ""; }
  void cancel();

 private:
  void finish(const Process::End& end);
  double seconds_so_far() const;

  Plan plan_;
  Versions inputs_;
  OnTrace on_trace_;
  std::chrono::steady_clock::time_point began_ = std::chrono::steady_clock::now();
  mutable std::mutex mutex_;
  std::optional<Status> outcome_;
  bool cancelling_ = false;
  std::unique_ptr<StallWatch> stall_watch_;
  std::optional<Process> process_;  // last, since its thread uses the others
};

}  // namespace foresim::server
