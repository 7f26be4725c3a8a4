#include "server/workbench/step_queue.hpp"

#include "errors/explanation.hpp"
#include "errors/input_error.hpp"
#include "server/workbench/words.hpp"

namespace foresim::server {

StepQueue::StepQueue(RunList& runs)
    : runs_(runs), thread_([this](const std::stop_token& stop) {
        std::unique_lock lock(mutex_);
        while (ordered_.wait(lock, stop, [&] { return running_.has_value(); }) && !stop.stop_requested()) {
          advance();
          ordered_.wait_for(lock, stop, std::chrono::milliseconds{20}, [] { return false; });
        }
      }) {}

StepQueue::~StepQueue() { cancel(); }

void StepQueue::start(std::deque<Order> orders) {
  const std::lock_guard lock(mutex_);
  advance();
  if (running_) {
    throw InputError("another step is running: {}",
                     as_command_line(steps_.at(*running_).step->plan().command));
  }
  to_come_ = std::move(orders);
  advance();
  ordered_.notify_all();
}

void StepQueue::cancel() {
  const std::lock_guard lock(mutex_);
  to_come_.clear();
  if (running_) steps_.at(*running_).step->cancel();
}

void StepQueue::forget(const std::string& slot) {
  const std::lock_guard lock(mutex_);
  if (slot != running_) steps_.erase(slot);
}

StepQueue::Contents StepQueue::contents() {
  const std::lock_guard lock(mutex_);
  advance();
  Contents all{steps_};
  if (running_) all.queue.push_back(*running_);
  for (const Order& order : to_come_) all.queue.push_back(order.slot);
  return all;
}

void StepQueue::advance() {
  while (running_ || !to_come_.empty()) {
    if (running_) {
      const Taken& taken = steps_.at(*running_);
      const Step::State state = taken.step->status().state;
      if (state == Step::State::running) return;
      // One platform's failure does not concern the others.
      if (state != Step::State::done && taken.kind != StepKind::simulate) to_come_.clear();
      running_.reset();
      continue;
    }
    const Order order = std::move(to_come_.front());
    to_come_.pop_front();
    if (order.kind == StepKind::run)
      std::erase_if(steps_, [](const auto& each) { return each.second.kind == StepKind::simulate; });
    std::shared_ptr<Step> step = begin(order);
    steps_[order.slot] = {next_id_++, order.request, order.kind, std::move(step)};
    running_ = order.slot;
  }
}

std::shared_ptr<Step> StepQueue::begin(const Order& order) {
  try {
    if (!order.takes_product) return std::make_shared<Step>(order.plan(""), Step::Versions{}, showing(order));
    const bool runs = order.kind == StepKind::run;
    const auto before = steps_.find(runs ? "compile" : "run");
    if (before == steps_.end() || !before->second.step->status().has_product)
      throw InputError("{} the program first", runs ? "compile" : "run");
    const Step& maker = *before->second.step;
    Plan plan = order.plan(maker.plan().product);
    if (runs) plan.inputs.clear();  // a new build of the same sources is no change
    return std::make_shared<Step>(std::move(plan), maker.inputs(), showing(order));
  } catch (const std::exception& error) {
    return std::make_shared<Step>(explain(error));
  }
}

// A new recording starts a new comparison, and a simulation takes the place of its twin.
Step::OnTrace StepQueue::showing(const Order& order) const {
  const auto before = steps_.find(order.slot);
  const std::string twin = before != steps_.end() && before->second.request == order.request
                               ? before->second.step->plan().product
                               : "";
  return [&runs = runs_, twin, alone = order.kind == StepKind::run](const std::string& path) {
    const ListedRun made = runs.open(path);
    for (const ListedRun& other : runs.contents().runs) {
      if (other.id != made.id && other.shown && (alone || other.path == twin))
        runs.set_shown(other.id, false);
    }
    return made.complete ? "" : made.diagnostics.front().text;
  };
}

}  // namespace foresim::server
