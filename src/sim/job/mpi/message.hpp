// A message from when it is sent until it has been received.
#pragma once

#include "sim/job/mpi/requests.hpp"
#include "trace/channels.hpp"

namespace foresim::sim {

enum class Protocol : std::uint8_t { eager, eager_acknowledged, handshake, instant, read };

// The operation of the program that sent it, or nothing for a step of a collective.
class Posted {
 public:
  Posted() = default;
  // NOLINTNEXTLINE(google-explicit-constructor): most calls have one send
  Posted(trace::Origin call, std::uint32_t place = 0)
      : start(call.start), order(call.call << place_bits | std::min(place, (1U << place_bits) - 1)) {}

  trace::Origin call() const { return {order >> place_bits, start}; }

  Duration start{};
  std::uint64_t order = 0;  // among its rank's sends

 private:
  static constexpr unsigned place_bits = 22;
};

// One cache line.
struct alignas(64) Message {
  trace::Envelope envelope;
  Bytes bytes;
  Posted posted;
  Ticket sender;
  Signal received;
  Protocol protocol = Protocol::eager;
  bool remote = false;
  bool announced = false;  // its first packet has reached the receiver
  struct {
    bool matched : 1 = false;
    bool probed : 1 = false;
    bool has_backlog : 1 = false;
    // Its receive keeps a match that a wildcard made in the recording.
    bool asked_any_source : 1 = false;
    bool asked_any_tag : 1 = false;
  } marks;
};
static_assert(sizeof(Message) == 64);

}  // namespace foresim::sim
