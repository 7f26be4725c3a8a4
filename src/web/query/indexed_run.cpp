#include "web/query/indexed_run.hpp"

#include <numeric>
#include <span>

namespace foresim::web {
namespace {

Shares shares_of(const trace::TimeSplit& split) {
  const double scale = 255 / std::max(static_cast<double>(split.total().count()), 1.0);
  Shares shares{};
  const auto set = [&](Activity activity, Duration time) {
    const double share = std::clamp(scale * static_cast<double>(time.count()), 0.0, 255.0);
    shares[static_cast<std::size_t>(activity)] = static_cast<std::uint8_t>(std::lrint(share));
  };
  set(Activity::computing, split.compute);
  set(Activity::message, split.communication);
  set(Activity::waiting, split.wait);
  set(Activity::io, split.io);
  set(Activity::no_core, split.core_wait);
  set(Activity::asleep, split.sleep);
  return shares;
}

}  // namespace

IndexedRun::IndexedRun(std::shared_ptr<const trace::Reader> trace)
    : trace_(std::move(trace)),
      definitions_(trace_->definitions()),
      start_(trace_->summary().start),
      end_(start_ + trace_->summary().runtime),
      extent_{0, time(end_)},
      first_of_rank_(definitions_.ranks + 1),
      end_of_rank_(definitions_.ranks) {
  places_.reserve(trace_->stretch_count());
  shares_.reserve(trace_->stretch_count());
  trace_->visit_index([&](const trace::StretchPlace& place, const trace::TimeSplit& split) {
    places_.push_back(place);
    shares_.push_back(shares_of(split));
    ++first_of_rank_[place.rank + 1];
    unpacked_bytes_ += place.length;
    end_of_rank_[place.rank] = place.begin + split.total();
    extent_.from = std::min(extent_.from, time(place.begin));
    extent_.to = std::max(extent_.to, time(end_of_rank_[place.rank]));
  });
  std::partial_sum(first_of_rank_.begin(), first_of_rank_.end(), first_of_rank_.begin());
}

Interval IndexedRun::span(StretchId stretch) const {
  const trace::Rank rank = places_[stretch].rank;
  const bool last = stretch + 1 == first_of_rank_[rank + 1];
  return {time(places_[stretch].begin), time(last ? end_of_rank_[rank] : places_[stretch + 1].begin)};
}

StretchRange IndexedRun::touching(trace::Rank rank, Interval window) const {
  const StretchRange all = of_rank(rank);
  if (all.empty() || time(end_of_rank_[rank]) < window.from) return {all.end, all.end};
  const auto places = std::span(places_).subspan(all.first, all.size());
  const auto begin = [&](const trace::StretchPlace& place) { return time(place.begin); };
  const auto later = std::ranges::lower_bound(places, window.from, {}, begin);
  const auto end = std::ranges::upper_bound(later, places.end(), window.to, {}, begin);
  return {all.first + std::max<std::ptrdiff_t>(later - places.begin() - 1, 0),
          all.first + (end - places.begin())};
}

StretchId IndexedRun::holding_call(trace::Rank rank, std::uint64_t index) const {
  const StretchRange all = of_rank(rank);
  const auto places = std::span(places_).subspan(all.first + 1, all.size() - 1);
  return all.first +
         (std::ranges::upper_bound(places, index, {}, &trace::StretchPlace::first_call) - places.begin());
}

double IndexedRun::cost(StretchId stretch, double until) const {
  // Unpacking comes whole, while decoding stops when it has come far enough.
  constexpr double unpacking = 0.35;
  constexpr double finding = 100;
  const Interval whole = span(stretch);
  const double decoded = until >= whole.to ? 1 : whole.overlap({whole.from, until}) / (whole.length() + 1);
  return finding + places_[stretch].length * (unpacking + (1 - unpacking) * decoded);
}

void IndexedRun::sort_by_block(std::vector<StretchId>& stretches) const {
  std::vector<std::pair<std::uint64_t, StretchId>> keys;
  keys.reserve(stretches.size());
  for (const StretchId stretch : stretches) keys.emplace_back(places_[stretch].block_offset, stretch);
  std::ranges::sort(keys);
  std::ranges::transform(keys, stretches.begin(), [](const auto& key) { return key.second; });
}

}  // namespace foresim::web
