#include "web/query/picture.hpp"

#include <bit>

#include "web/query/arrows.hpp"

namespace foresim::web {
namespace {

// In columns: a cell up to this wide looks no different from the calls.
constexpr double widest_cell = 2;
// Of more ranks, a quick picture takes one for each row, or as many as this allows.
constexpr std::size_t quick_ranks = 2048;
constexpr std::size_t sampled_ranks = 512;
// What a full picture spends on getting arrows and labels, or on doing what the survey is about to.
constexpr double patient_cost = 16 * quick_cost;

// It holds one row, which stays in the processor's cache, so ranks must come in order until told otherwise.
class Painter {
 public:
  Painter(const IndexedRun& run, const PictureQuery& query)
      : run_(run), query_(query), raster_(query.columns, 1), ranks_in_row_(query.rows()) {
    raster_.frame(query.window);
  }

  // Before any painting.
  void take_ranks_in_any_order() {
    in_order_ = false;
    raster_ = Raster(query_.columns, query_.rows());
    raster_.frame(query_.window);
  }

  // Chooses up to `most` ranks, evenly from each row, and returns their stretches in the window.
  std::vector<StretchRange> choose_ranks(std::size_t most) {
    std::vector<StretchRange> ranges;
    for (std::size_t row = 0; row < query_.rows(); ++row) {
      const std::size_t first = row * query_.ranks_per_row;
      const std::size_t all = std::min(query_.ranks_per_row, query_.ranks.size() - first);
      const std::size_t taken = ranks_in_row_[row] = std::min(all, most);
      for (std::size_t i = 0; i < taken; ++i)
        ranges.push_back(run_.touching(query_.ranks.at(first + i * all / taken), query_.window));
    }
    return ranges;
  }

  void paint_call(const Walk& walk) {
    if (walk.end() < query_.window.from) return;
    const std::size_t row = row_of(walk.id().rank);
    walk.visit_pieces(
        [&](std::size_t, Activity activity, Interval time) { raster_.add(row, activity, time); });
  }

  void paint_cells(StretchId stretch, std::span<const Shares> cells) {
    const std::size_t row = row_of(run_.place(stretch).rank);
    const Interval span = run_.span(stretch);
    if (span.length() <= 0) return;
    const auto count = static_cast<double>(cells.size());
    const double width = span.length() / count;
    const auto cell_at = [&](double time) { return std::clamp((time - span.from) / width, 0.0, count); };
    const auto end = static_cast<std::int32_t>(std::ceil(cell_at(query_.window.to)));
    Shares last{};
    for (auto cell = static_cast<std::int32_t>(cell_at(query_.window.from)); cell < end; ++cell) {
      raster_.change(row, span.from + cell * width, last, cells[cell]);
      last = cells[cell];
    }
    raster_.change(row, span.from + end * width, last, {});
  }

  void finish(Picture& picture) {
    finish_rows_before(query_.rows());
    picture.planes = std::move(planes_);
  }

 private:
  void finish_rows_before(std::size_t end) {
    for (; finished_rows_ < end; ++finished_rows_) {
      const std::size_t row = finished_rows_;
      const auto ranks = static_cast<float>(ranks_in_row_[row]);
      std::uint64_t seen = 0;
      raster_.drain(in_order_ ? 0 : row, [&](std::size_t column, const Levels& levels) {
        line_[column] = to_shares(levels, ranks);
        seen |= std::bit_cast<std::uint64_t>(line_[column]);
      });
      for (std::size_t activity = 0; activity < activity_count; ++activity) {
        if (std::bit_cast<Shares>(seen)[activity] == 0) continue;
        planes_[activity].resize(query_.rows() * query_.columns);
        std::ranges::transform(
            line_, &planes_[activity][row * query_.columns],
            [activity](const Shares& shares) { return static_cast<char>(shares[activity]); });
      }
    }
  }

  // In the raster.
  std::size_t row_of(trace::Rank rank) {
    if (std::exchange(last_rank_, rank) != rank)
      last_row_ = query_.ranks.position_of(rank).value_or(0) / query_.ranks_per_row;
    if (!in_order_) return last_row_;
    finish_rows_before(last_row_);
    return 0;
  }

  const IndexedRun& run_;
  const PictureQuery& query_;
  Raster raster_;
  std::vector<std::size_t> ranks_in_row_;
  std::vector<Shares> line_ = std::vector<Shares>(query_.columns);
  std::array<std::string, activity_count> planes_;
  bool in_order_ = true;
  std::size_t finished_rows_ = 0;
  trace::Rank last_rank_ = trace::no_rank;
  std::size_t last_row_ = 0;
};

// Nothing if reading them costs more than the budget.
std::optional<std::vector<StretchId>> affordable(const IndexedRun& run,
                                                 const std::vector<StretchRange>& ranges, double until,
                                                 double budget) {
  std::vector<StretchId> stretches;
  for (const StretchRange range : ranges) {
    for (StretchId stretch = range.first; stretch < range.end; ++stretch) {
      budget -= run.cost(stretch, until);
      if (budget < 0) return std::nullopt;
      stretches.push_back(stretch);
    }
  }
  return stretches;
}

void list_blocks(const Walk& walk, const Regions& regions, const PictureQuery& query,
                 std::vector<Block>& blocks) {
  const double least = query.least_block_columns * query.window.length() / static_cast<double>(query.columns);
  for (const bool gap : {true, false}) {
    const Interval whole = gap ? Interval{walk.begin(), walk.start()} : Interval{walk.start(), walk.end()};
    if (whole.length() < least || whole.overlap(query.window) == 0) continue;
    Block& block = blocks.emplace_back(Block{.rank = walk.id().rank, .gap = gap});
    if (!gap) block.function = walk.call().function;
    if (gap) block.profile = walk.call().profile;
    if (gap && !regions.empty()) block.function = regions.back();
    walk.visit_pieces([&](std::size_t place, Activity activity, Interval time) {
      if ((place < pieces_of_gap) == gap) block.parts.push_back({activity, time});
    });
  }
}

void draw_from_calls(const Survey& survey, const PictureQuery& query, const std::vector<StretchId>& stretches,
                     const Effort& effort, Painter& painter, Picture& picture) {
  RegionFollower regions(survey);
  Arrows arrows(survey.run(), query);
  painter.take_ranks_in_any_order();
  scan(survey.run(), stretches, query.window.to, effort, [&](const Walk& walk) {
    painter.paint_call(walk);
    if (query.least_block_columns > 0) list_blocks(walk, regions.reach(walk), query, picture.blocks);
    if (query.arrow_columns > 0) arrows.note(walk);
  });
  if (query.arrow_columns > 0) arrows.finish(effort, picture);
}

// Returns whether the picture is sharp.
bool draw_from_cells(const Survey& survey, const PictureQuery& query, const std::vector<StretchRange>& ranges,
                     const Effort& effort, Painter& painter) {
  const IndexedRun& run = survey.run();
  const double widest = widest_cell * query.window.length() / static_cast<double>(query.columns);
  const auto cells_wanted = [&](StretchId stretch) { return run.span(stretch).length() / widest; };
  double budget = quick_cost / 2;
  if (effort.full) budget = survey.progress() < 1 ? patient_cost : HUGE_VAL;

  const auto each_stretch = [&](auto visit) {
    for (const StretchRange range : ranges) {
      effort.check();
      for (StretchId stretch = range.first; stretch < range.end; ++stretch)
        visit(stretch, survey.cells(stretch, cells_wanted(stretch)));
    }
  };
  std::vector<StretchId> blurred;  // in rising order
  each_stretch([&](StretchId stretch, std::span<const Shares> cells) {
    if (!cells.empty() && static_cast<double>(cells.size()) >= cells_wanted(stretch)) return;
    blurred.push_back(stretch);
    budget -= run.cost(stretch, query.window.to);
  });
  const bool sharp = budget >= 0;
  if (!sharp) blurred.clear();
  if (!blurred.empty()) {
    painter.take_ranks_in_any_order();
    scan(run, blurred, query.window.to, effort, [&](const Walk& walk) { painter.paint_call(walk); });
  }
  each_stretch([&](StretchId stretch, std::span<const Shares> cells) {
    if (!std::ranges::binary_search(blurred, stretch))
      painter.paint_cells(stretch, cells.empty() ? std::span(&run.rough_shares(stretch), 1) : cells);
  });
  return sharp;
}

}  // namespace

Picture draw_picture(const Survey& survey, const PictureQuery& query, const Effort& effort) {
  const IndexedRun& run = survey.run();
  const bool sampled = !effort.full && !is_small(run) && query.ranks.size() > quick_ranks;
  Painter painter(run, query);
  const std::vector<StretchRange> ranges =
      painter.choose_ranks(sampled ? std::max<std::size_t>(sampled_ranks / query.rows(), 1) : SIZE_MAX);

  Picture picture{.rough = sampled};
  const auto stretches =
      sampled ? std::nullopt
              : affordable(run, ranges, query.window.to, effort.full ? patient_cost : quick_cost);
  if (stretches) {
    draw_from_calls(survey, query, *stretches, effort, painter, picture);
  } else if (!draw_from_cells(survey, query, ranges, effort, painter)) {
    picture.rough = true;
  }
  painter.finish(picture);
  return picture;
}

Picture draw_overview(const IndexedRun& run, const PictureQuery& query, const Effort& effort) {
  Painter painter(run, query);
  painter.take_ranks_in_any_order();
  const auto stretches = affordable(run, painter.choose_ranks(SIZE_MAX), query.window.to, HUGE_VAL);
  scan(run, stretches.value_or(std::vector<StretchId>{}), query.window.to, effort,
       [&](const Walk& walk) { painter.paint_call(walk); });
  Picture picture;
  painter.finish(picture);
  return picture;
}

}  // namespace foresim::web
