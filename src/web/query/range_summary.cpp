#include "web/query/range_summary.hpp"

#include <absl/container/flat_hash_map.h>

#include <bit>
#include <set>

namespace foresim::web {
namespace {

constexpr std::size_t most_groups = 64;
constexpr std::size_t most_partner_groups = 32;
constexpr double quick_summary_cost = 2 * quick_cost;

// Stretches spread evenly over the ranks and their time, with how many each stands for.
struct Sample {
  std::vector<StretchId> stretches;
  std::vector<double> weights;  // by the rank's position
  double share = 1;
};

Sample take_sample(const IndexedRun& run, Interval window, const RankSet& ranks, double budget) {
  std::vector<StretchRange> ranges;
  double all = 0;
  for (std::size_t position = 0; position < ranks.size(); ++position)
    all += static_cast<double>(ranges.emplace_back(run.touching(ranks.at(position), window)).size());
  const double mean_bytes =
      static_cast<double>(run.unpacked_bytes()) / static_cast<double>(run.stretch_count());
  const double share = all * mean_bytes > budget ? budget / (all * mean_bytes) : 1;

  Sample sample;
  for (const StretchRange range : ranges) {
    // The outer two lie partly outside the window, and tell too little to be left to chance.
    const std::size_t count = range.size();
    const std::size_t taken =
        count <= 2 ? count : std::max<std::size_t>(std::llround(share * static_cast<double>(count)), 1);
    double covered = 0;
    double whole = 0;
    const auto inside = [&](StretchId stretch) {
      const Interval span = run.span(stretch);
      return span.length() > 0 ? span.overlap(window) / span.length() : 1;
    };
    for (std::size_t i = 0; i < taken; ++i)
      covered += inside(sample.stretches.emplace_back(range.first + (2 * i + 1) * count / (2 * taken)));
    if (taken < count) whole = static_cast<double>(count - 2) + inside(range.first) + inside(range.end - 1);
    sample.weights.push_back(taken < count && covered > 0 ? whole / covered : 1);
  }
  if (all > 0) sample.share = static_cast<double>(sample.stretches.size()) / all;
  return sample;
}

class Summariser {
 public:
  Summariser(const Survey& survey, Interval window, const RankSet& ranks)
      : window_(window), ranks_(ranks), regions_(survey) {
    summary_.ranks_per_group = (ranks.size() + most_groups - 1) / most_groups;
    const std::size_t groups = (ranks.size() + summary_.ranks_per_group - 1) / summary_.ranks_per_group;
    summary_.times.resize(groups);
    summary_.matrix.resize(groups * groups);
    summary_.functions.resize(survey.run().definitions().functions.size());
  }

  RangeSummary read(const IndexedRun& run, const Sample& sample, const Effort& effort) && {
    trace::Rank rank = trace::no_rank;
    scan(run, sample.stretches, window_.to, effort, [&](const Walk& walk) {
      if (std::exchange(rank, walk.id().rank) != walk.id().rank) {
        const std::size_t position = ranks_.position_of(rank).value_or(0);
        group_ = position / summary_.ranks_per_group;
        weight_ = sample.weights[position];
      }
      const Regions& regions = regions_.reach(walk);
      if (walk.end() < window_.from) return;
      // As in the totals, a rank that is still starting waits.
      if (run.definitions().kind_of(walk.call()) != trace::Kind::init || window_.from < 0)
        add_time(walk, regions);
      if (window_.holds(walk.start())) add_counts(walk.call());
    });
    summary_.share_read = sample.share;
    group_partners();
    return std::move(summary_);
  }

 private:
  void add_time(const Walk& walk, const Regions& regions) {
    RangeSummary::FunctionUse& function = summary_.functions[walk.call().function];
    walk.visit_pieces([&](std::size_t place, Activity activity, Interval time) {
      const double inside = weight_ * time.overlap(window_);
      const double waiting = activity == Activity::waiting ? inside : 0;
      summary_.times[group_][static_cast<std::size_t>(activity)] += inside;
      for (auto region = regions.begin(); region != regions.end(); ++region) {
        if (std::find(regions.begin(), region, *region) != region) continue;  // recursion counts once
        summary_.functions[*region].time += inside;
        summary_.functions[*region].waiting += waiting;
      }
      if (activity == Activity::computing && inside > 0 && walk.call().profile != 0)
        summary_.computing_by_profile[walk.call().profile] += inside;
      if (place == 0) summary_.computing_between += inside;
      if (place < pieces_of_gap) return;
      function.time += inside;
      function.waiting += waiting;
      const auto on_file = std::ranges::find_if(walk.call().operations, &trace::Operation::on_file);
      if (on_file != walk.call().operations.end() && inside > 0) summary_.files[on_file->file].time += inside;
    });
  }

  void add_counts(const trace::Call& call) {
    const bool enters = !call.operations.empty() && call.operations.front().action == trace::Action::enter;
    summary_.functions[call.function].calls += weight_ * static_cast<double>(enters ? 1 : call.count);
    for (const trace::Operation& operation : call.operations) {
      const double bytes = weight_ * static_cast<double>(operation.bytes.count());
      if (sends_a_message(operation)) {
        add_message(summary_.sizes[std::bit_width(operation.bytes.count())], bytes);
        const auto peer = ranks_.position_of(operation.peer);
        add_message(peer ? summary_.matrix[group_ * summary_.times.size() + *peer / summary_.ranks_per_group]
                         : outside_[{operation.peer, group_}].first,
                    bytes);
      } else if (receives_a_message(operation) && operation.action != trace::Action::probe) {
        if (!ranks_.position_of(operation.peer))
          add_message(outside_[{operation.peer, group_}].second, bytes);
      } else if (operation.on_file()) {
        RangeSummary::FileUse& file = summary_.files[operation.file];
        file.calls += weight_;
        if (operation.action == trace::Action::read) file.read += bytes;
        if (operation.action == trace::Action::write) file.written += bytes;
      }
    }
  }

  void add_message(RangeSummary::Traffic& traffic, double bytes) const {
    traffic.messages += weight_;
    traffic.bytes += bytes;
  }

  void group_partners() {
    std::set<trace::Rank> distinct;
    for (const auto& entry : outside_) distinct.insert(entry.first.first);
    const std::size_t size = (distinct.size() + most_partner_groups - 1) / most_partner_groups;
    absl::flat_hash_map<trace::Rank, std::size_t> group_of;
    for (const trace::Rank partner : distinct) {
      if (group_of.size() % size == 0) summary_.partners.emplace_back(partner, partner);
      summary_.partners.back().second = partner;
      group_of[partner] = summary_.partners.size() - 1;
    }
    summary_.to_partners.resize(summary_.times.size() * summary_.partners.size());
    summary_.from_partners = summary_.to_partners;
    for (const auto& [ends, traffic] : outside_) {
      const std::size_t cell = ends.second * summary_.partners.size() + group_of[ends.first];
      summary_.to_partners[cell] += traffic.first;
      summary_.from_partners[cell] += traffic.second;
    }
  }

  // To and from a rank that is not in view, by that rank and the group.
  absl::flat_hash_map<std::pair<trace::Rank, std::size_t>,
                      std::pair<RangeSummary::Traffic, RangeSummary::Traffic>>
      outside_;
  Interval window_;
  const RankSet& ranks_;
  RegionFollower regions_;
  RangeSummary summary_;
  std::size_t group_ = 0;
  double weight_ = 1;
};

}  // namespace

RangeSummary summarise(const Survey& survey, Interval window, const RankSet& ranks, const Effort& effort) {
  const Sample sample = take_sample(survey.run(), window, ranks, effort.full ? HUGE_VAL : quick_summary_cost);
  return Summariser(survey, window, ranks).read(survey.run(), sample, effort);
}

}  // namespace foresim::web
