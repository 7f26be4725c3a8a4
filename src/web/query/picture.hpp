// A timeline's picture of some ranks and some time. The fields are those of PictureQuery and Picture in
// viewer/src/data/source.ts.
#pragma once

#include <string>

#include "web/query/rank_set.hpp"
#include "web/query/survey.hpp"

namespace foresim::web {

struct PictureQuery {
  Interval window;
  std::size_t columns = 1;
  RankSet ranks;
  std::size_t ranks_per_row = 1;   // the last row may have fewer
  double least_block_columns = 0;  // 0 asks for no blocks
  std::size_t arrow_columns = 0;   // 0 asks for no arrows
  std::size_t arrow_rows = 1;
  trace::Rank chosen_rank = trace::no_rank;

  std::size_t rows() const { return (ranks.size() + ranks_per_row - 1) / ranks_per_row; }
};

// A call, or the gap before one, wide enough to be told from its neighbours.
struct Block {
  struct Part {
    Activity activity;
    Interval time;
  };

  trace::Rank rank = 0;
  bool gap = false;
  std::optional<std::uint32_t> function;  // of a gap: its innermost region
  std::uint32_t profile = 0;              // of a gap
  std::vector<Part> parts;
};

struct Picture {
  // By activity: a share for each row and column, or nothing if all are 0.
  std::array<std::string, activity_count> planes;
  std::vector<Block> blocks;
  std::vector<Message> messages;
  // Before thinning; nothing when the calls were too many to read.
  std::optional<std::uint64_t> messages_in_view;
  bool rough = false;
};

// Reads the calls if they are few. Otherwise it takes the survey's cells, and reads only the stretches whose
// cells are too wide. It is rough if the effort does not allow for that, or for all ranks of each row.
Picture draw_picture(const Survey& survey, const PictureQuery& query, const Effort& effort);

// Reads every call, whatever that takes, and gives only the planes.
Picture draw_overview(const IndexedRun& run, const PictureQuery& query, const Effort& effort = {});

}  // namespace foresim::web
