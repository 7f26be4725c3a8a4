// An array that takes memory only for the pages that have been written, such as one of a vast machine's
// links. Its items stay where they are.
#pragma once

#include <array>
#include <cstddef>
#include <memory>
#include <vector>

namespace foresim {

template <typename Item>
class PagedTable {
 public:
  explicit PagedTable(std::size_t size) : pages_(size / page_size + 1) {}

  Item& operator[](std::size_t index) {
    std::unique_ptr<Page>& page = pages_[index / page_size];
    if (page == nullptr) [[unlikely]]
      add(page);
    return page->items[index % page_size];
  }

  // Null for some of the items that were never written.
  const Item* find(std::size_t index) const {
    const std::unique_ptr<Page>& page = pages_[index / page_size];
    return page == nullptr ? nullptr : &page->items[index % page_size];
  }

  // In order, with its index, each item that find() gives.
  template <typename Visit>
  void for_each(Visit visit) const {
    for (std::size_t number = 0; number < pages_.size(); ++number) {
      for (std::size_t place = 0; place < page_size && pages_[number] != nullptr; ++place)
        visit(number * page_size + place, pages_[number]->items[place]);
    }
  }

 private:
  static constexpr std::size_t page_size = 256;

  struct alignas(64) Page {
    std::array<Item, page_size> items{};
  };

  [[gnu::noinline]] static void add(std::unique_ptr<Page>& page) { page = std::make_unique<Page>(); }

  std::vector<std::unique_ptr<Page>> pages_;
};

}  // namespace foresim
