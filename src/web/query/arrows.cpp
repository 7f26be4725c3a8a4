#include "web/query/arrows.hpp"

namespace foresim::web {
namespace {

// A whole pattern of arrows reads well at a density at which a sample of it would be clutter.
constexpr std::size_t unthinned_per_cell = 4;
constexpr std::size_t chosen_columns_per_column = 3;
// Only a receiving call knows a message's two ends. This much is spent on those outside the picture.
constexpr double wider_cost = quick_cost / 2;

// The same for a message at every zoom, and unrelated to its peer, so that no pair of ranks is favoured.
std::uint64_t lot_of(const Message& message) {
  std::uint64_t mixed = 0;
  for (const std::uint64_t part :
       {message.receiver.index, message.sender.index,
        static_cast<std::uint64_t>(message.receiver.rank) << 32U | message.sender.rank}) {
    mixed = (mixed ^ part) * 0x9e3779b97f4a7c15U;
    mixed ^= mixed >> 29U;
  }
  return mixed >> 1U;
}

}  // namespace

// Cells are tied to the run's time and not to the window, so that panning keeps the same arrows.
ArrowSample::ArrowSample(Interval window, std::size_t columns, std::size_t rows)
    : cell_time_(window.length() / static_cast<double>(columns)),
      first_column_(std::floor(window.from / cell_time_)),
      columns_(columns),
      rows_(rows),
      winners_((columns + 1) * rows) {}

void ArrowSample::offer(const Message& message, std::size_t row) {
  if (++offered_ <= unthinned_per_cell * winners_.size()) all_.push_back(message);
  const double column =
      std::clamp(message.time.to / cell_time_ - first_column_, 0.0, static_cast<double>(columns_));
  Winner& winner = winners_[static_cast<std::size_t>(column) * rows_ + row];
  if (const std::uint64_t lot = lot_of(message); lot < winner.lot) winner = {lot, message};
}

void ArrowSample::append_to(std::vector<Message>& messages) const {
  if (all_.size() == offered_) {
    messages.insert(messages.end(), all_.begin(), all_.end());
    return;
  }
  for (const Winner& winner : winners_) {
    if (winner.lot != UINT64_MAX) messages.push_back(winner.message);
  }
}

Arrows::Arrows(const IndexedRun& run, const PictureQuery& query) : run_(run), query_(query) {
  if (query.arrow_columns > 0) start_samples();
}

void Arrows::start_samples() {
  samples_ = {{query_.window, query_.arrow_columns, query_.arrow_rows},
              {query_.window, chosen_columns_per_column * query_.arrow_columns, 2}};
}

void Arrows::note(const Walk& walk) {
  if (walk.end() < query_.window.from) return;
  note_received(walk);
  if (std::cmp_equal(query_.ranks.size(), run_.definitions().ranks)) return;
  for (const trace::Operation& operation : walk.call().operations) {
    if (sends_a_message(operation) && !query_.ranks.position_of(operation.peer))
      outsiders_.insert(operation.peer);
  }
}

void Arrows::note_received(const Walk& walk) {
  for (const trace::Operation& operation : walk.call().operations) {
    if (!receives_a_message(operation)) continue;
    const Message message = walk.message(operation);
    if (message.time.to < query_.window.from || message.time.from > query_.window.to) continue;
    std::optional<std::size_t> position = query_.ranks.position_of(message.receiver.rank);
    if (!position) position = query_.ranks.position_of(message.sender.rank);
    if (!position) continue;
    const bool from_chosen = message.sender.rank == query_.chosen_rank;
    if (from_chosen || message.receiver.rank == query_.chosen_rank) {
      samples_[1].offer(message, from_chosen ? 0 : 1);
    } else {
      samples_[0].offer(message, *position * query_.arrow_rows / query_.ranks.size());
    }
  }
}

// The stretches of the shown ranks and their receivers, from the window on and as far beyond it as the budget
// reaches. None if it does not cover the window.
std::vector<StretchId> Arrows::wider_reach() const {
  std::vector<trace::Rank> ranks(outsiders_.begin(), outsiders_.end());
  for (std::size_t position = 0; position < query_.ranks.size(); ++position)
    ranks.push_back(query_.ranks.at(position));
  std::ranges::sort(ranks);

  std::vector<StretchId> stretches;
  std::vector<StretchRange> later;
  double budget = wider_cost;
  const auto afford = [&](StretchId stretch) {
    budget -= run_.cost(stretch, HUGE_VAL);
    if (budget >= 0) stretches.push_back(stretch);
    return budget >= 0;
  };
  for (const trace::Rank rank : ranks) {
    const StretchRange range = run_.touching(rank, query_.window);
    for (StretchId stretch = range.first; stretch < range.end; ++stretch) {
      if (!afford(stretch)) return {};
    }
    later.push_back({range.end, run_.of_rank(rank).end});
  }
  while (std::erase_if(later, [](StretchRange range) { return range.empty(); }), !later.empty()) {
    for (StretchRange& range : later) {
      if (!afford(range.first++)) return stretches;
    }
  }
  return stretches;
}

void Arrows::finish(const Effort& effort, Picture& picture) {
  if (std::vector<StretchId> wider = wider_reach(); !wider.empty()) {
    start_samples();
    scan(run_, std::move(wider), HUGE_VAL, effort, [&](const Walk& walk) { note_received(walk); });
  }
  picture.messages_in_view = samples_[0].offered() + samples_[1].offered();
  for (const ArrowSample& sample : samples_) sample.append_to(picture.messages);
}

}  // namespace foresim::web
