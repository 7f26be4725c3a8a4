#include "formats/simgrid/dialect.hpp"

#include <array>

#include "formats/simgrid/vocabulary.hpp"
#include "formats/words.hpp"

namespace foresim::formats::simgrid {
namespace {

constexpr std::size_t sampled_ranks = 4;
constexpr std::uint64_t sampled_lines = 4096;
constexpr std::array<std::string_view, 8> old_spellings{"Isend",    "Irecv",     "waitAll",   "allReduce",
                                                        "allToAll", "allToAllV", "allGather", "allGatherV"};

enum class Dialect : std::uint8_t { either, untagged, tagged };

Dialect dialect_of(std::string_view line) {
  take_word(line);
  const std::string_view name = take_word(line);
  const ActionType* const type = find_action(name);
  if (type == nullptr) return Dialect::either;
  std::array<std::string_view, 4> fields;
  for (std::string_view& field : fields) field = take_word(line);
  if (type->verb == Verb::wait || type->verb == Verb::test)
    return fields[0].empty() ? Dialect::untagged : Dialect::tagged;
  if (type->verb == Verb::send || type->verb == Verb::receive) {
    if (fields[2].empty()) return Dialect::untagged;
    constexpr int last_old_type = 6;
    if (!fields[3].empty() || to_number<int>(fields[2]).value_or(INT32_MAX) > last_old_type)
      return Dialect::tagged;
  }
  return std::ranges::count(old_spellings, name) > 0 ? Dialect::untagged : Dialect::either;
}

}  // namespace

bool lacks_tags(const RankTexts& texts) {
  Dialect shown = Dialect::either;
  for (std::size_t rank = 0; rank < std::min(texts.by_rank.size(), sampled_ranks); ++rank) {
    Lines lines(*texts.by_rank[rank], rank_buffer_size(1));
    for (std::string_view line; lines.number() < sampled_lines && lines.next(line);) {
      shown = std::max(shown, dialect_of(line));
      if (shown == Dialect::tagged) return false;
    }
  }
  return shown == Dialect::untagged;
}

}  // namespace foresim::formats::simgrid
