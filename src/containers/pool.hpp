// Objects known by a small number, which is used again once released. For the things in flight, which
// come and go by the million. Adding may move the others, so hold numbers rather than references.
#pragma once

#include <cstdint>
#include <limits>
#include <utility>
#include <vector>

namespace foresim {

using Slot = std::uint32_t;
inline constexpr Slot no_slot = std::numeric_limits<Slot>::max();

template <typename Item>
class Pool {
 public:
  Slot add(Item item) {
    const Slot slot = reuse();
    items_[slot] = std::move(item);
    return slot;
  }

  // A slot as its last user left it, so that the memory of its vectors serves again.
  Slot reuse() {
    if (free_.empty()) [[unlikely]]
      return grow();
    const Slot slot = free_.back();
    free_.pop_back();
    return slot;
  }

  void release(Slot slot) { free_.push_back(slot); }

  Item& operator[](Slot slot) { return items_[slot]; }
  const Item& operator[](Slot slot) const { return items_[slot]; }
  // Every slot that has been given out is below this.
  Slot size() const { return static_cast<Slot>(items_.size()); }

 private:
  [[gnu::noinline]] Slot grow() {
    items_.emplace_back();
    return size() - 1;
  }

  std::vector<Item> items_;
  std::vector<Slot> free_;
};

}  // namespace foresim
