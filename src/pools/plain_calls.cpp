#include "pools/plain_calls.hpp"

#include <algorithm>

namespace foresim::pools {

using trace::Action;
using trace::Family;
using trace::Flag;
using trace::Operation;

bool PlainCalls::next(PlainCall& plain) {
  if (pieces_.empty()) {
    if (!cursor_->next(call_)) return false;
    split();
    ++index_;
  }
  plain = std::move(pieces_.front());
  pieces_.pop_front();
  return true;
}

void PlainCalls::split() {
  const std::vector<Operation> operations = std::exchange(call_.operations, {});
  pieces_.push_back({call_, index_});
  const bool chose = std::ranges::count(operations, Action::candidate, &Operation::action) > 0;
  const auto add = [&](Operation message, trace::RequestId request, bool any_worker) {
    if (!pieces_.back().call.operations.empty())
      pieces_.push_back(
          {{.function = call_.function, .site = call_.site, .path = call_.path, .count = 0}, index_});
    message.request = trace::no_request;
    message.flags &= ~Flag::linked;
    message.sent = {};
    PlainCall& piece = pieces_.back();
    piece.call.operations = {message};
    piece.request = request;
    piece.any_worker = any_worker;
  };
  for (Operation operation : operations) {
    const Family family = operation.family();
    if (operation.has(Flag::cancelled) || (family == Family::message && operation.peer < 0)) continue;
    if (operation.action == Action::probe) {
      probed_any_ = operation.has(Flag::asked_any_source);
    } else if (operation.action == Action::send) {
      if (operation.request != trace::no_request) operation.flags |= Flag::buffered;
      add(operation, operation.request, false);
    } else if (operation.action == Action::receive) {
      if (std::exchange(probed_any_, false)) operation.flags |= Flag::asked_any_source;
      if (operation.request == trace::no_request) {
        add(operation, trace::no_request, operation.has(Flag::asked_any_source));
      } else {
        posted_[operation.request] = operation;
      }
    } else if (operation.action == Action::complete) {
      if (const auto receive = posted_.extract(operation.request))
        add(receive.mapped(), operation.request, chose || receive.mapped().has(Flag::asked_any_source));
    } else if (family != Family::request) {
      const bool is_local =
          family == Family::region || (family == Family::file && !operation.has(Flag::collective_io));
      pieces_.back().meets_others |= !is_local || operation.request != trace::no_request;
      pieces_.back().call.operations.push_back(operation);
    }
  }
}

}  // namespace foresim::pools
