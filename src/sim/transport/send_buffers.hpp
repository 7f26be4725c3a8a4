// What senders have written to their connections, until it has gone. A write's sender is released once the
// buffer has taken its last byte. Positions count a connection's bytes from its start.
#pragma once

#include "containers/slot_queue.hpp"
#include "sim/kernel/engine.hpp"

namespace foresim::sim {

struct SendBuffer {
  SlotQueue writes;
  Slot first_held = no_slot;  // whose sender is not released yet
  std::uint64_t written = 0;
};

class SendBuffers {
 public:
  struct Write {
    std::uint64_t end = 0;
    Signal released;
    Signal arrived;
    Slot next = no_slot;
    std::uint32_t holds = 1;  // one until it has left the buffer, and one for each piece under way
  };

  explicit SendBuffers(Engine& engine) : engine_(engine) {}

  void write(SendBuffer& buffer, std::uint64_t bytes, Signal released, Signal arrived) {
    const Slot slot = writes_.add({buffer.written += bytes, released, arrived});
    buffer.writes.push(writes_, slot);
    if (buffer.first_held == no_slot) buffer.first_held = slot;
  }

  // Releases the senders of all that lies before `position`.
  void take_up_to(SendBuffer& buffer, std::uint64_t position) {
    while (buffer.first_held != no_slot && writes_[buffer.first_held].end <= position) {
      engine_.soon(writes_[buffer.first_held].released);
      buffer.first_held = writes_[buffer.first_held].next;
    }
  }

  Write& operator[](Slot slot) { return writes_[slot]; }
  const Write& operator[](Slot slot) const { return writes_[slot]; }
  Slot pop(SendBuffer& buffer) { return buffer.writes.pop(writes_); }
  // Drops one hold. After the last, returns the signal of the write's arrival.
  Signal let_go(Slot slot) {
    if (--writes_[slot].holds > 0) return {};
    writes_.release(slot);
    return writes_[slot].arrived;
  }

 private:
  Engine& engine_;
  Pool<Write> writes_;
};

}  // namespace foresim::sim
