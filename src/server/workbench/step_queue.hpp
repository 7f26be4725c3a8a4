// The workbench's steps: the latest of each slot, and those still to come. They run one at a time, since
// another would disturb a recording's times, and they go on whether or not a page is open. Any thread may
// call anything.
#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <thread>

#include "server/run_list.hpp"
#include "server/workbench/step.hpp"

namespace foresim::server {

class StepQueue {
 public:
  struct Order {
    std::string slot;  // "compile", "run", or the page's name for a platform
    StepKind kind = StepKind::compile;
    std::string request;         // as the page wrote it
    bool takes_product = false;  // of the step before: the program, or the recording
    std::function<Plan(const std::string& product)> plan;
  };

  struct Taken {
    std::uint64_t id = 0;
    std::string request;
    StepKind kind = StepKind::compile;
    std::shared_ptr<Step> step;
  };

  struct Contents {
    std::map<std::string, Taken> steps;  // by slot
    std::vector<std::string> queue;      // the slots to come, the running one first
  };

  explicit StepQueue(RunList& runs);
  // Ends the program that still runs.
  ~StepQueue();

  // Throws InputError while earlier ones are under way.
  void start(std::deque<Order> orders);
  // The running step, and those after it.
  void cancel();
  // Unless it is running.
  void forget(const std::string& slot);
  Contents contents();

 private:
  void advance();
  std::shared_ptr<Step> begin(const Order& order);
  Step::OnTrace showing(const Order& order) const;

  RunList& runs_;
  std::mutex mutex_;
  std::condition_variable_any ordered_;
  std::map<std::string, Taken> steps_;
  std::optional<std::string> running_;
  std::deque<Order> to_come_;
  std::uint64_t next_id_ = 0;
  std::jthread thread_;
};

}  // namespace foresim::server
