#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <numeric>

#include "analysis/comparison.hpp"
#include "cli/activity.hpp"
#include "cli/command.hpp"
#include "cli/open_trace.hpp"
#include "cli/or_null.hpp"
#include "cli/results.hpp"
#include "errors/input_error.hpp"
#include "units/format.hpp"

namespace foresim::cli {
namespace {

Json pair_as_json(const analysis::TimePair& times, Json json = Json::object()) {
  json.update(Json{{"reference_s", to_seconds(times.reference)},
                   {"other_s", to_seconds(times.other)},
                   {"error", or_null(times.error())}});
  return json;
}

Json comparison_as_json(const std::string& path, const analysis::Comparison& comparison) {
  Json json{{"trace", path},          {"runtime", pair_as_json(comparison.runtime)},
            {"ranks", Json::array()}, {"kinds", Json::object()},
            {"drift", nullptr},       {"warnings", comparison.warnings}};
  for (const analysis::TimePair& rank : comparison.by_rank) json["ranks"].push_back(pair_as_json(rank));
  for (const auto& [kind, times] : comparison.by_kind) json["kinds"][kind] = pair_as_json(times);
  if (const auto& drift = comparison.drift) {
    json["drift"] = pair_as_json(
        drift->end, {{"rank", drift->rank}, {"call", drift->call}, {"description", drift->description}});
  }
  return json;
}

void print_pair(const std::string& label, const analysis::TimePair& times) {
  fmt::print("{:<18}{:>11}{:>11}{:>12}{:>10}\n", label, to_text(times.reference), to_text(times.other),
             (times.difference() > Duration::zero() ? "+" : "") + to_text(times.difference()),
             times.error() ? fmt::format("{:+.1f}%", 100 * *times.error()) : "");
}

void print_ranks(const std::vector<analysis::TimePair>& by_rank) {
  constexpr std::size_t shown = 8;
  std::vector<std::size_t> ranks(by_rank.size());
  std::iota(ranks.begin(), ranks.end(), 0);
  if (ranks.size() > shown) {
    std::ranges::stable_sort(ranks, std::greater{},
                             [&](std::size_t rank) { return std::chrono::abs(by_rank[rank].difference()); });
    ranks.resize(shown);
  }
  fmt::print("When each rank ended{}\n", by_rank.size() > shown ? ", those furthest off" : "");
  for (const std::size_t rank : ranks) print_pair(fmt::format("  rank {}", rank), by_rank[rank]);
}

class Compare final : public Command {
 public:
  void declare(Arguments& arguments) override {
    arguments.add("TRACE", "", &paths_,
                  "The reference, such as a real run, and then the runs to hold against it", Need::required);
    declare_trace_format(arguments, format_);
    arguments.add("--drift", "FRACTION", &threshold_,
                  "The runs have drifted apart at this fraction of the reference's runtime (default: 0.02)",
                  Need::optional);
    arguments.json_flag(json_);
  }

  int run() override {
    if (paths_.size() < 2) throw InputError("give two traces or more: foresim compare REAL PREDICTED");
    if (!(threshold() >= 0 && threshold() <= 1))
      throw InputError("--drift takes a fraction from 0 to 1, such as 0.02");
    const auto reference = open_finished(paths_[0], format_);
    Json list = Json::array();
    for (std::size_t i = 1; i < paths_.size(); ++i) {
      const auto other = open_finished(paths_[i], format_);
      if (other->definitions().ranks != reference->definitions().ranks) {
        throw InputError("{} has {} ranks and {} has {}; compare runs of the same job", paths_[0],
                         reference->definitions().ranks, paths_[i], other->definitions().ranks);
      }
      const analysis::Comparison comparison = while_showing(
          "comparing " + paths_[i], [&] { return analysis::compare(*reference, *other, threshold()); });
      print_warnings(comparison.warnings);
      if (json_) {
        list.push_back(comparison_as_json(paths_[i], comparison));
      } else {
        print_as_text(i, comparison);
      }
    }
    if (json_) print_json({{"reference", paths_[0]}, {"comparisons", list}});
    return 0;
  }

 private:
  double threshold() const { return threshold_.value_or(0.02); }

  void print_as_text(std::size_t other, const analysis::Comparison& comparison) const {
    fmt::print("{}{} against the reference {}\n\n", other > 1 ? "\n" : "", paths_[other], paths_[0]);
    fmt::print("{:<18}{:>11}{:>11}{:>12}{:>10}\n", "", "Reference", "Other", "Difference", "Error");
    print_pair("Runtime", comparison.runtime);
    fmt::print("By kind of call, means over ranks\n");
    for (const auto& [kind, times] : comparison.by_kind) print_pair("  " + kind, times);
    print_ranks(comparison.by_rank);
    if (const auto& drift = comparison.drift) {
      fmt::print(
          "\nThe runs first drift {:g}% of the runtime apart on rank {}, at call {}:\n  {}\n  ends at {} in "
          "the reference, and at {} in the other run.\n",
          100 * threshold(), drift->rank, drift->call, drift->description, to_text(drift->end.reference),
          to_text(drift->end.other));
    } else {
      fmt::print("\nNo call ends more than {:g}% of the runtime away from its counterpart.\n",
                 100 * threshold());
    }
  }

  std::vector<std::string> paths_;
  std::string format_;
  std::optional<double> threshold_;
  bool json_ = false;
};

const Registration<Compare> compare_registration{"compare", "Hold a predicted run against a real one",
                                                 "foresim compare real.fsim predicted.fsim"};

}  // namespace
}  // namespace foresim::cli
