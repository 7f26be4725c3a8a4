// Whatever a rank has started and may wait for: each send, receive, collective or transfer, whether or not
// the program holds a handle to it.
#pragma once

#include "containers/pool.hpp"
#include "sim/kernel/engine.hpp"
#include "trace/call.hpp"

namespace foresim::sim {

struct Request {
  // What was asked, to explain a deadlock.
  trace::Action action = trace::Action::send;
  trace::Collective collective = trace::Collective::barrier;
  bool done = false;
  bool keeps_recorded_time = false;   // a file operation that the platform does not describe
  trace::Rank peer = trace::no_rank;  // for a receive, the sender once it is known
  std::int32_t tag = 0;
  trace::CommunicatorId communicator = trace::world;
  Bytes bytes;

  Signal waiter;
  // The call in which the partner that it depended on turned up.
  trace::Origin partner{.start = Duration::min()};
};

// Whom to tell when something is over. Steps of collectives have no request.
struct Ticket {
  Signal done;
  Slot request = no_slot;
};

class Requests : public Pool<Request> {
 public:
  explicit Requests(Engine& engine)
      : engine_(engine), on_done_(engine.handler<&Requests::finish, &Requests::fetch_waiter>(this, *this)) {}
  Requests(const Requests&) = delete;
  Requests& operator=(const Requests&) = delete;

  Ticket issue(const trace::Operation& operation) {
    const Slot slot = reuse();
    Request& request = (*this)[slot];
    request.action = operation.action;
    request.collective = operation.collective;
    request.done = request.keeps_recorded_time = false;
    request.peer = operation.peer;
    request.tag = operation.tag;
    request.communicator = operation.communicator;
    request.bytes = operation.bytes;
    request.waiter = {};
    request.partner.start = Duration::min();
    return {on_done_(slot), slot};
  }

 private:
  void finish(Slot slot) {
    Request& request = (*this)[slot];
    request.done = true;
    engine_.raise(request.waiter);
  }

  void fetch_waiter(Slot slot) const { engine_.fetch((*this)[slot].waiter); }

  Engine& engine_;
  Handler on_done_;
};

}  // namespace foresim::sim
