#include <fmt/core.h>

#include "analysis/analyze.hpp"
#include "analysis/causes.hpp"
#include "analysis/phrases.hpp"
#include "analysis/tolerance.hpp"
#include "analysis/verdict.hpp"
#include "analysis/what_if.hpp"
#include "findings/text.hpp"
#include "trace/names.hpp"
#include "units/format.hpp"

namespace foresim::analysis {

using findings::BarChart;
using findings::Paragraph;
using findings::Section;
using findings::Table;
using findings::Unit;
using trace::TimeSplit;

namespace {

constexpr std::size_t most_rows = 8;
constexpr std::size_t most_bars = 32;
// Rows that hold less of the runtime are left out.
constexpr double least_row = 0.005;

std::vector<double> four_parts(const TimeSplit& split) {
  return {to_seconds(split.compute), to_seconds(split.communication), to_seconds(split.all_waiting()),
          to_seconds(split.io)};
}

std::vector<std::string> four_names() { return {"Computing", "Communicating", "Waiting", "I/O"}; }

void add_four_columns(Table& table) {
  for (const std::string& name : four_names()) table.columns.push_back({name, Unit::seconds});
}

void add_four_cells(std::vector<Table::Cell>& row, const TimeSplit& split) {
  for (const double part : four_parts(split)) row.emplace_back(part);
}

std::string doing(Activity activity, const CallSite& site) {
  switch (activity) {
    case Activity::compute: return "work " + computing_at(site);
    case Activity::sleep: return "sleep " + work_leading_to(site);
    case Activity::core_wait: return "no core " + work_leading_to(site);
    case Activity::wait: return "waiting in " + describe(site);
    case Activity::communication:
    case Activity::io: break;
  }
  return describe(site);
}

std::string label_of(WaitState state) {
  static constexpr std::array labels{"Late sender", "Late receiver", "In collectives", "Done early",
                                     "Empty polls", "Started late",  "Other"};
  return labels.at(static_cast<std::size_t>(state));
}

class Presenter {
 public:
  explicit Presenter(const Analysis& analysis) : analysis_(analysis) {}

  std::string title() const {
    const Scope& scope = analysis_.scope;
    std::string text = fmt::format("{} on {}, {}", to_text(analysis_.runtime),
                                   count_of(static_cast<double>(analysis_.ranks.size()), "rank"),
                                   trace::name_of(analysis_.provenance));
    if (!analysis_.platform.empty())
      text += " on " + trace::name_platform(analysis_.platform, analysis_.platform_settings);
    if (!analysis_.early_end.empty()) text += ", ended early";
    if (!scope.region.empty()) text += fmt::format(", in \"{}\"", scope.region);
    if (scope.begin) text += ", from " + to_text(*scope.begin);
    if (scope.end) text += (scope.begin ? " to " : ", up to ") + to_text(*scope.end);
    return text;
  }

  Section help(const Advice& advice) const {
    Table table{fmt::format("Each row is a simulation of the whole run on {}, where it takes {} unchanged.",
                            advice.cluster, to_text(advice.baseline)),
                {{"Change"}, {"Runtime", Unit::seconds}, {"Saves", Unit::fraction}}};
    BarChart chart{"The time that each change saves", {"Saves", Unit::fraction}, {"Saves"}};
    for (const Experiment& experiment : advice.experiments) {
      const std::string change =
          experiment.kind == "function" ? experiment.change : capitalised(experiment.change);
      table.rows.push_back({change, to_seconds(experiment.runtime), advice.saving(experiment)});
      if (advice.saving(experiment) >= least_row) chart.bars.push_back({change, {advice.saving(experiment)}});
    }
    Section section{"What would help", {table}};
    if (!chart.bars.empty()) section.blocks.emplace_back(chart);
    if (analysis_.ranks.size() > 1) section.blocks.emplace_back(Paragraph{tolerance(advice)});
    if (advice.cluster == "ideal" && analysis_.provenance != trace::Provenance::simulated) {
      section.blocks.emplace_back(Paragraph{
          .text = "To try changes to a cluster's network, name one with --platform.",
          .on_a_page = "To try changes to a cluster's network, simulate the run on it and analyse that."});
    }
    return section;
  }

  Section breakdown() const {
    const TimeSplit& mean = analysis_.mean;
    Table parts{"Means over ranks", {{""}, {"Time", Unit::seconds}, {"Share", Unit::fraction}}};
    const auto add = [&](const char* label, Duration time, bool always) {
      if (always || share_of(time) >= least_row)
        parts.rows.push_back({label, to_seconds(time), share_of(time)});
    };
    add("Computing", mean.compute, true);
    add("  waiting for shared memory and caches", analysis_.memory.wait, false);
    add("  overlapping a transfer, at most", analysis_.overlap, true);
    add("Communicating", mean.communication, true);
    add("Waiting for other ranks", mean.wait, true);
    add("Waiting for a core", mean.core_wait, false);
    add("Asleep", mean.sleep, false);
    add("I/O", mean.io, true);
    Section section{"Where the time goes", {parts, Paragraph{granularity()}}};
    if (analysis_.ranks.size() > 1) section.blocks.emplace_back(rank_table());
    section.blocks.emplace_back(rank_chart());
    if (const Table table = function_table(); !table.rows.empty()) section.blocks.emplace_back(table);
    if (!analysis_.regions.empty()) section.blocks.emplace_back(region_table());
    return section;
  }

  Section efficiency() const {
    const Efficiency& rates = analysis_.efficiency;
    const bool has_pauses = share_of(analysis_.mean.io + analysis_.mean.sleep) >= least_row;
    return {"Efficiency",
            {Table{"",
                   {{""}, {"Efficiency", Unit::fraction}, {"What is lost"}},
                   {{"Parallel", rates.parallel, "all time that is not computing"},
                    {"  Load balance", rates.load_balance, "some ranks compute less than the busiest"},
                    {"  Communication", rates.communication, "the busiest rank does not always compute"},
                    {"    Serialisation", rates.serialisation,
                     has_pauses ? "ranks would wait, sleep or do I/O on any network"
                                : "ranks would wait on any network"},
                    {"    Transfer", rates.transfer,
                     share_of(analysis_.mean.core_wait) >= least_row
                         ? "messages take time, and ranks wait for cores"
                         : "messages take time"}}}}};
  }

  std::optional<Section> waiting() const {
    Table states{"Means over ranks", {{"Wait state"}, {"Time", Unit::seconds}, {"Share", Unit::fraction}}};
    for (std::size_t state = 0; state < wait_state_count; ++state) {
      const Duration time = analysis_.waits[state];
      if (share_of(time) >= least_row / 10)
        states.rows.push_back({label_of(static_cast<WaitState>(state)), to_seconds(time), share_of(time)});
    }
    if (states.rows.empty()) return std::nullopt;
    Table causes{"What the waiting was for",
                 {{"Share", Unit::fraction}, {"Wait state"}, {"Waiting in"}, {"For"}, {"On"}}};
    for (const CommonCause& cause : common_causes(analysis_)) {
      if (causes.rows.size() == most_rows || share_of(cause.time) < least_row) break;
      causes.rows.push_back({share_of(cause.time), label_of(cause.state),
                             describe(analysis_.sites[cause.waiting_in]),
                             doing(cause.activity, analysis_.sites[cause.site]),
                             mostly(cause.rank, cause.rank_time, cause.time)});
    }
    Section section{"Waiting", {states}};
    if (!causes.rows.empty()) section.blocks.emplace_back(causes);
    return section;
  }

  Section critical_path() const {
    struct Piece {
      SiteId site = 0;
      Activity activity = Activity::compute;
      Duration time{};
      trace::Rank rank = 0;
      Duration rank_time{};
    };
    std::vector<Piece> pieces(analysis_.sites.size() * activity_parts.size());
    for (const Spot& spot : analysis_.spots) {
      for (std::size_t activity = 0; activity < activity_parts.size(); ++activity) {
        Piece& piece = pieces[spot.site * activity_parts.size() + activity];
        const Duration time = spot.on_path.*activity_parts[activity];
        if (time > piece.rank_time)
          piece = {spot.site, static_cast<Activity>(activity), piece.time, spot.rank, time};
        piece.time += time;
      }
    }
    Table table{
        "",
        {{"Share", Unit::fraction}, {"On the path", Unit::seconds}, {"Mean", Unit::seconds}, {"In"}, {"On"}}};
    for (const std::uint32_t place :
         greatest(pieces, most_rows, [](const Piece& piece) { return piece.time; })) {
      const Piece& piece = pieces[place];
      if (share_of(piece.time) < least_row) break;
      const CallSite& site = analysis_.sites[piece.site];
      table.rows.push_back({share_of(piece.time), to_seconds(piece.time),
                            to_seconds(site.mean.*activity_parts[static_cast<std::size_t>(piece.activity)]),
                            doing(piece.activity, site), mostly(piece.rank, piece.rank_time, piece.time)});
    }
    Section section{"Critical path", {Paragraph{path_in_words()}}};
    if (!table.rows.empty()) section.blocks.emplace_back(table);
    return section;
  }

 private:
  double share_of(Duration time) const {
    return analysis_.runtime == Duration::zero() ? 0 : to_seconds(time) / to_seconds(analysis_.runtime);
  }

  std::string mostly(trace::Rank rank, Duration its_time, Duration time) const {
    const double share = to_seconds(its_time) / to_seconds(time);
    if (share > 0.995) return fmt::format("rank {}", rank);
    const bool stands_out = share * static_cast<double>(analysis_.ranks.size()) > 1.5 && share > 0.1;
    return stands_out ? fmt::format("rank {} ({})", rank, percent(share)) : "several";
  }

  static std::string tolerance(const Advice& advice) {
    const auto now = [](bool given, const std::string& value) { return given ? " (now " + value + ")" : ""; };
    const std::string latency = advice.most_latency ? "up to " + to_text(*advice.most_latency)
                                                    : "even " + to_text(most_latency_tried);
    const std::string bandwidth = advice.least_bandwidth ? "down to " + to_text(*advice.least_bandwidth)
                                                         : "even " + to_text(least_bandwidth_tried);
    return fmt::format(
        "The run grows by under {:.0f}% with a link latency of {}{}, or with a bandwidth of {}{}.",
        100 * tolerated_loss, latency, now(advice.latency > Duration::zero(), to_text(advice.latency)),
        bandwidth, now(!advice.bandwidth.unlimited(), to_text(advice.bandwidth)));
  }

  std::string granularity() const {
    const Traffic& traffic = analysis_.traffic;
    const auto ranks = static_cast<double>(analysis_.ranks.size());
    const auto messages = static_cast<double>(traffic.messages);
    const Granularity& grain = analysis_.granularity;
    if (!grain.work_a_transfer) return "Granularity: there is no message and no collective.";
    std::string text = fmt::format("Granularity: {} of computing for each message or collective",
                                   to_text(*grain.work_a_transfer));
    if (grain.compute_to_communication) {
      text += fmt::format(", which is {} times the time spent communicating",
                          findings::spell(*grain.compute_to_communication, Unit::number));
    }
    text += ". On average a rank sends " + count_of(messages / ranks, "message");
    if (messages > 0) text += " of " + findings::spell(traffic.message_bytes / messages, Unit::bytes);
    return text + fmt::format(" and takes part in {}.",
                              count_of(static_cast<double>(traffic.collectives) / ranks, "collective"));
  }

  // All of them in order if they fit; otherwise those that cause the most waiting, and the least busy one.
  std::vector<std::uint32_t> ranks_to_show(std::size_t room) const {
    std::vector<std::uint32_t> ranks = greatest(analysis_.ranks, room, [](const RankTime& rank) {
      return std::pair(rank.caused.count(), rank.split.compute.count());
    });
    const std::uint32_t idlest =
        greatest(analysis_.ranks, 1, [](const RankTime& rank) { return -rank.split.compute; })[0];
    if (std::ranges::find(ranks, idlest) == ranks.end()) ranks.back() = idlest;
    std::ranges::sort(ranks);
    return ranks;
  }

  std::string caption_of_ranks(std::size_t room) const {
    return analysis_.ranks.size() <= room ? "Each rank"
                                          : "The ranks that cause the most waiting, and the least busy";
  }

  Table rank_table() const {
    constexpr std::size_t room = 2 * most_rows;
    const std::size_t shown = analysis_.ranks.size() <= room ? room : most_rows;
    Table table{caption_of_ranks(room), {{"Rank"}}};
    add_four_columns(table);
    table.columns.push_back({"Overlap", Unit::seconds});
    table.columns.push_back({"Waiting caused", Unit::fraction});
    for (const std::uint32_t rank : ranks_to_show(shown)) {
      const RankTime& time = analysis_.ranks[rank];
      std::vector<Table::Cell>& row = table.rows.emplace_back(1, static_cast<double>(rank));
      add_four_cells(row, time.split);
      row.emplace_back(to_seconds(time.overlap));
      row.emplace_back(to_seconds(time.caused) / to_seconds(std::max(analysis_.mean.wait, Duration{1})));
    }
    return table;
  }

  BarChart rank_chart() const {
    BarChart chart{caption_of_ranks(most_bars), {"Time", Unit::seconds}, four_names()};
    for (const std::uint32_t rank : ranks_to_show(most_bars))
      chart.bars.push_back({fmt::format("Rank {}", rank), four_parts(analysis_.ranks[rank].split)});
    return chart;
  }

  Table function_table() const {
    Table table{"Where the computing is spent; means over ranks",
                {{"Function"},
                 {"Share", Unit::fraction},
                 {"In itself", Unit::seconds},
                 {"With what it calls", Unit::seconds}}};
    const double whole = to_seconds(analysis_.mean.compute);
    double unnamed = whole;
    for (const FunctionTime& function : analysis_.functions) {
      const double own = to_seconds(function.compute);
      unnamed -= own;
      if (table.rows.size() < most_rows && own > least_row * whole)
        table.rows.push_back({function.name, own / whole, own, to_seconds(function.with_callees)});
    }
    if (!table.rows.empty() && unnamed > least_row * whole)
      table.rows.push_back({"(not known)", unnamed / whole, unnamed, unnamed});
    return table;
  }

  Table region_table() const {
    Table table{"Regions, with those inside them; means over ranks", {{"Region"}, {"Share", Unit::fraction}}};
    add_four_columns(table);
    for (const std::uint32_t place :
         greatest(analysis_.regions, most_rows, [](const Region& region) { return region.mean.total(); })) {
      const Region& region = analysis_.regions[place];
      add_four_cells(
          table.rows.emplace_back(std::vector<Table::Cell>{region.name, share_of(region.mean.total())}),
          region.mean);
    }
    return table;
  }

  std::string path_in_words() const {
    const TimeSplit& path = analysis_.on_path;
    if (path.total() == Duration::zero())
      return "The chain of work and messages that sets the runtime is elsewhere.";
    std::string parts;
    for (const auto& [label, time] : {std::pair{"computing", path.compute},
                                      {"communicating", path.communication},
                                      {"I/O", path.io},
                                      {"asleep", path.sleep},
                                      {"waiting for a core", path.core_wait},
                                      {"waiting for no known rank", path.wait}}) {
      const double share = to_seconds(time) / to_seconds(path.total());
      if (share >= least_row)
        parts += fmt::format("{}{} {}", parts.empty() ? "" : ", ", percent(share), label);
    }
    return fmt::format(
        "The chain of work and messages that sets the runtime {} {}: {}. Only shortening it shortens the "
        "run.",
        analysis_.scope.whole() ? "lasts" : "is here for", to_text(path.total()), parts);
  }

  const Analysis& analysis_;
};

}  // namespace

findings::Findings findings_of(const Analysis& analysis, const Advice* advice) {
  const Presenter presenter(analysis);
  Section verdict{"Verdict"};
  for (const std::string& text : judge(analysis, advice).paragraphs)
    verdict.blocks.emplace_back(Paragraph{text, verdict.blocks.empty()});
  findings::Findings found{presenter.title(), {verdict}};
  if (analysis.stuck_since) return found;
  if (advice != nullptr && !advice->experiments.empty()) found.sections.push_back(presenter.help(*advice));
  found.sections.push_back(presenter.breakdown());
  found.sections.push_back(presenter.efficiency());
  if (const std::optional<Section> waiting = presenter.waiting()) found.sections.push_back(*waiting);
  found.sections.push_back(presenter.critical_path());
  return found;
}

}  // namespace foresim::analysis
