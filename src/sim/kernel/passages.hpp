// Signals that stand for what follows once bytes have passed, or once some time has.
#pragma once

#include "containers/pool.hpp"
#include "sim/kernel/engine.hpp"

namespace foresim::sim {

class Passages {
 public:
  explicit Passages(Engine& engine)
      : engine_(engine), on_passed_(engine.handler<&Passages::pass, &Passages::fetch>(this, passages_)) {}
  Passages(const Passages&) = delete;
  Passages& operator=(const Passages&) = delete;

  // A signal that raises `left` at once, and `arrived` after the latency.
  Signal add(Signal left, Signal arrived, Duration latency) {
    const Slot slot = passages_.reuse();
    Passage& passage = passages_[slot];
    passage.left = left;
    passage.arrived = arrived;
    passage.latency = latency;
    passage.due = 1;
    return on_passed_(slot);
  }
  // One that raises `then` so much later.
  Signal delayed(Signal then, Duration length) {
    return then && length > Duration::zero() ? add({}, then, length) : then;
  }
  // `passed` is from add(), and now acts only when it has been raised so many times more.
  void expect_more(Signal passed, std::uint32_t times) { passages_[passed.subject].due += times; }

 private:
  struct alignas(32) Passage {
    Signal left;
    Signal arrived;
    Duration latency{};
    std::uint32_t due = 1;
  };

  void fetch(Slot slot) const { engine_.fetch(passages_[slot].left); }

  void pass(Slot slot) {
    Passage& ended = passages_[slot];
    if (--ended.due > 0) return;
    engine_.after(ended.latency, ended.arrived);
    passages_.release(slot);
    engine_.raise(ended.left);
  }

  Engine& engine_;
  Pool<Passage> passages_;
  Handler on_passed_;
};

}  // namespace foresim::sim
