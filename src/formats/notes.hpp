// What an import had to guess or drop, or an export cannot express: one warning a kind, with its count and
// first place.
#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace foresim::formats {

// "`what` (3 times, as at `place`)"
std::string counted(std::string_view what, std::uint64_t count, std::string_view place);

class Notes {
 public:
  // `place` gives a string, and is called only for the first of a kind.
  template <typename Place>
  void count(std::string_view what, Place place, std::uint64_t times = 1) {
    if (times == 0) return;
    const auto known = std::ranges::find(notes_, what, &Note::what);
    if (known == notes_.end()) {
      notes_.push_back({std::string(what), place(), times});
    } else {
      known->count += times;
    }
  }

  std::vector<std::string> warnings() const;

 private:
  struct Note {
    std::string what;
    std::string first_place;
    std::uint64_t count = 0;
  };

  std::vector<Note> notes_;
};

}  // namespace foresim::formats
