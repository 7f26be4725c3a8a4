#include "formats/notes.hpp"

#include <fmt/core.h>

namespace foresim::formats {

std::string counted(std::string_view what, std::uint64_t count, std::string_view place) {
  if (count == 1) return fmt::format("{} (once, at {})", what, place);
  return fmt::format("{} ({} times, as at {})", what, count, place);
}

std::vector<std::string> Notes::warnings() const {
  std::vector<std::string> warnings;
  warnings.reserve(notes_.size());
  for (const Note& note : notes_) warnings.push_back(counted(note.what, note.count, note.first_place));
  return warnings;
}

}  // namespace foresim::formats
