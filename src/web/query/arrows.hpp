// The messages that a picture draws. Every arrow is a real message: when they are too many, some are left
// out, and none is merged or moved. viewer/src/embedded/arrow_sample.ts thins them by the same rules.
#pragma once

#include <absl/container/flat_hash_set.h>

#include "web/query/picture.hpp"

namespace foresim::web {

// All that it is offered while they are few, and otherwise one for each cell of a grid.
class ArrowSample {
 public:
  ArrowSample(Interval window, std::size_t columns, std::size_t rows);

  void offer(const Message& message, std::size_t row);
  std::uint64_t offered() const { return offered_; }
  void append_to(std::vector<Message>& messages) const;

 private:
  struct Winner {
    std::uint64_t lot = UINT64_MAX;
    Message message;
  };

  double cell_time_;
  double first_column_;
  std::size_t columns_;
  std::size_t rows_;
  std::uint64_t offered_ = 0;
  std::vector<Message> all_;
  std::vector<Winner> winners_;
};

class Arrows {
 public:
  Arrows(const IndexedRun& run, const PictureQuery& query);

  // Takes each call of the picture's ranks and time.
  void note(const Walk& walk);
  void finish(const Effort& effort, Picture& picture);

 private:
  void start_samples();
  void note_received(const Walk& walk);
  std::vector<StretchId> wider_reach() const;

  const IndexedRun& run_;
  const PictureQuery& query_;
  std::vector<ArrowSample> samples_;            // of the others, and of the chosen rank
  absl::flat_hash_set<trace::Rank> outsiders_;  // that are sent to, and not shown
};

}  // namespace foresim::web
