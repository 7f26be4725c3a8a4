#include <utility>

#include "formats/import/rank_spool.hpp"
#include "formats/simgrid/rank_texts.hpp"
#include "formats/words.hpp"

namespace foresim::formats::simgrid {
namespace {

struct SortedLines {
  std::string origin;
  RankSpool spool;
};

class SpooledText final : public Text {
 public:
  SpooledText(std::shared_ptr<const SortedLines> lines, std::size_t rank)
      : lines_(std::move(lines)), rank_(rank) {}

  const std::string& path() const override { return lines_->origin; }
  std::size_t read(std::uint64_t offset, std::span<char> bytes) const override {
    return lines_->spool.read(rank_, offset, bytes);
  }

 private:
  std::shared_ptr<const SortedLines> lines_;
  std::size_t rank_;
};

}  // namespace

RankTexts split_by_rank(const Text& mixed) {
  const auto sorted = std::make_shared<SortedLines>();
  sorted->origin = mixed.path();
  Lines lines(mixed);
  std::string numbered;
  for (std::string_view line; lines.next(line);) {
    const std::string_view first = take_word(line);
    if (first.empty()) continue;
    numbered.assign(std::to_string(lines.number())).append(line).push_back('\n');
    sorted->spool.append(rank_named(first, mixed.path(), lines.number()), numbered);
  }
  RankTexts texts{.numbered = true};
  texts.by_rank.resize(sorted->spool.ranks());
  for (std::size_t rank = 0; rank < texts.by_rank.size(); ++rank) {
    if (sorted->spool.size(rank) > 0) texts.by_rank[rank] = std::make_unique<SpooledText>(sorted, rank);
  }
  return texts;
}

}  // namespace foresim::formats::simgrid
