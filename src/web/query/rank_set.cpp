#include "web/query/rank_set.hpp"

#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>

#include <algorithm>

#include "errors/input_error.hpp"

namespace foresim::web {

RankSet::RankSet(trace::Rank all) : ranges_{{0, all - 1, 0}}, size_(all) {}

RankSet::RankSet(std::string_view text, trace::Rank all) {
  for (const absl::string_view item : absl::StrSplit(absl::string_view(text.data(), text.size()), ',')) {
    const std::size_t dash = item.find('-');
    Range range{.position = size_};
    const bool valid =
        absl::SimpleAtoi(item.substr(0, dash), &range.first) &&
        absl::SimpleAtoi(dash == absl::string_view::npos ? item : item.substr(dash + 1), &range.last) &&
        range.first > (ranges_.empty() ? -1 : ranges_.back().last) && range.first <= range.last &&
        range.last < all;
    if (!valid) throw InputError("ranks must be rising ranges below {}, such as 0-3,8", all);
    ranges_.push_back(range);
    size_ += range.last - range.first + 1;
  }
}

trace::Rank RankSet::at(std::size_t position) const {
  const Range& range = *(std::ranges::upper_bound(ranges_, position, {}, &Range::position) - 1);
  return range.first + static_cast<trace::Rank>(position - range.position);
}

std::optional<std::size_t> RankSet::position_of(trace::Rank rank) const {
  const auto range = std::ranges::lower_bound(ranges_, rank, {}, &Range::last);
  if (range == ranges_.end() || rank < range->first) return std::nullopt;
  return range->position + (rank - range->first);
}

}  // namespace foresim::web
