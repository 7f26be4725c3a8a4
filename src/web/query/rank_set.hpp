// The ranks that a query is about, in rising order. A rank's position is its place among them.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "trace/call.hpp"

namespace foresim::web {

class RankSet {
 public:
  explicit RankSet(trace::Rank all);
  // "0-3,8,16-31". Throws InputError unless they rise, and are below `all`.
  RankSet(std::string_view text, trace::Rank all);

  std::size_t size() const { return size_; }
  trace::Rank at(std::size_t position) const;
  std::optional<std::size_t> position_of(trace::Rank rank) const;

 private:
  struct Range {
    trace::Rank first;
    trace::Rank last;
    std::size_t position;
  };

  std::vector<Range> ranges_;
  std::size_t size_ = 0;
};

}  // namespace foresim::web
