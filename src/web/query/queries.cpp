#include "web/query/queries.hpp"

#include <absl/strings/numbers.h>

#include <mutex>
#include <nlohmann/json.hpp>

#include "findings/json.hpp"
#include "web/page_json.hpp"

namespace foresim::web {
namespace {

constexpr std::size_t survey_memory = 256 << 20U;
constexpr std::size_t most_picture_columns = 16384;
constexpr std::size_t most_cells_in_picture = 8 << 20U;
constexpr std::size_t most_ranks_with_blocks = 512;
constexpr std::size_t most_listed_calls = 256;
constexpr double longest_time = 1e19;

struct ServedRun {
  ServedRun(std::uint64_t number, const Run& run)
      : id(number),
        label(run.label),
        diagnostics(run.diagnostics()),
        indexed(run.trace),
        survey(indexed, survey_memory),
        analysis(run.trace) {}

  std::uint64_t id;
  std::string label;
  Diagnostics diagnostics;
  IndexedRun indexed;
  Survey survey;
  mutable LazyAnalysis analysis;
};

class Question {
 public:
  explicit Question(const Parameters& parameters) : parameters_(parameters) {}

  bool has(std::string_view key) const { return parameters_.contains(key); }

  const std::string& text(std::string_view key) const {
    const auto found = parameters_.find(key);
    if (found == parameters_.end()) throw InputError("the query lacks {}", key);
    return found->second;
  }

  double number(std::string_view key, double low, double high) const {
    double value = 0;
    if (!absl::SimpleAtod(text(key), &value) || !(value >= low && value <= high))
      throw InputError("the query's {} must be a number from {} to {}", key, low, high);
    return value;
  }

  std::size_t count(std::string_view key, std::size_t low, std::size_t high) const {
    return static_cast<std::size_t>(number(key, static_cast<double>(low), static_cast<double>(high)));
  }

  double time(std::string_view key) const { return number(key, -longest_time, longest_time); }

  Interval window() const {
    const Interval window{time("from"), time("to")};
    if (window.length() < 1) throw InputError("the query's window must be at least a picosecond long");
    return window;
  }

  RankSet ranks(const IndexedRun& run) const { return {text("ranks"), run.definitions().ranks}; }

  trace::Rank rank(std::string_view key, const IndexedRun& run) const {
    return static_cast<trace::Rank>(count(key, 0, run.definitions().ranks - 1));
  }

 private:
  const Parameters& parameters_;
};

Answer json_answer(const nlohmann::json& value) {
  return {"application/json", findings::to_page_text(value)};
}

Answer answer_picture(const ServedRun& run, const Question& question, const Effort& effort) {
  PictureQuery query{.window = question.window(),
                     .columns = question.count("columns", 1, most_picture_columns),
                     .ranks = question.ranks(run.indexed),
                     .ranks_per_row = question.count("ranksPerRow", 1, trace::max_ranks)};
  if (query.rows() * query.columns > most_cells_in_picture) throw InputError("the picture is too large");
  if (question.has("leastBlockColumns") && query.ranks.size() <= most_ranks_with_blocks)
    query.least_block_columns = question.number("leastBlockColumns", 4, 16384);
  if (question.has("arrowColumns")) {
    query.arrow_columns = question.count("arrowColumns", 1, 256);
    query.arrow_rows = question.count("arrowRows", 1, 256);
  }
  if (question.has("chosenRank"))
    query.chosen_rank = static_cast<trace::Rank>(question.count("chosenRank", 0, trace::max_ranks));
  if (!effort.full) run.survey.give_way();
  const double surveyed = run.survey.progress();
  return {"application/octet-stream",
          picture_bytes(run.indexed, draw_picture(run.survey, query, effort), surveyed)};
}

Answer answer_call(const ServedRun& run, const Question& question, const Effort&) {
  const CallId id{question.rank("rank", run.indexed), question.count("index", 0, std::size_t{1} << 53U)};
  const Matching matching = question.has("matched") ? Matching::wanted : Matching::skipped;
  return json_answer(call_json(run.indexed, find_call(run.survey, id, matching)));
}

Answer answer_calls_at(const ServedRun& run, const Question& question, const Effort&) {
  const RankSet ranks = question.ranks(run.indexed);
  if (ranks.size() > most_listed_calls) throw InputError("the query asks for too many ranks' calls");
  nlohmann::json calls = nlohmann::json::array();
  for (std::size_t position = 0; position < ranks.size(); ++position)
    calls.push_back(
        call_json(run.indexed, find_call_at(run.survey, ranks.at(position), question.time("time"))));
  return json_answer(calls);
}

Answer answer_summary(const ServedRun& run, const Question& question, const Effort& effort) {
  const RankSet ranks = question.ranks(run.indexed);
  return json_answer(summary_json(run.indexed, summarise(run.survey, question.window(), ranks, effort)));
}

Answer answer_platform(const ServedRun& run, const Question&, const Effort&) {
  return json_answer(platform_json(run.indexed.definitions().simulated_on, run.indexed.trace().summary()));
}

Answer answer_link_history(const ServedRun& run, const Question&, const Effort&) {
  return json_answer(link_history_json(run.indexed.trace().summary()));
}

Answer answer_awaited(const ServedRun& run, const Question& question, const Effort&) {
  const CallId id{question.rank("rank", run.indexed), question.count("index", 0, std::size_t{1} << 53U)};
  return json_answer(awaited_json(find_awaited(run.survey, id)));
}

Answer answer_analysis(const ServedRun& run, const Question&, const Effort&) {
  return json_answer(analysis_json(run.analysis.result(), run.analysis.progress()));
}

Answer answer_critical_path(const ServedRun& run, const Question& question, const Effort&) {
  const Interval window = question.window();
  const std::size_t columns = question.count("columns", 1, most_picture_columns);
  const RunAnalysis* analysis = run.analysis.result();
  if (analysis == nullptr) return json_answer(nullptr);
  if (!analysis->failure.empty()) throw InputError("{}", analysis->failure);
  return json_answer(path_json(path_in(analysis->path, window, columns), analysis->path_is_merged));
}

using Answerer = Answer (*)(const ServedRun&, const Question&, const Effort&);

const std::map<std::string_view, Answerer> answerers{
    {"picture", answer_picture}, {"call", answer_call},         {"calls-at", answer_calls_at},
    {"summary", answer_summary}, {"platform", answer_platform}, {"link-history", answer_link_history},
    {"awaited", answer_awaited}, {"analysis", answer_analysis}, {"critical-path", answer_critical_path}};

}  // namespace

class Queries::State {
 public:
  void add(const Run& run) {
    std::shared_ptr<const ServedRun> served = std::make_shared<ServedRun>(next_id_++, run);
    const std::scoped_lock lock(mutex_);
    const auto namesake = std::ranges::find(runs_, served->label, &ServedRun::label);
    if (namesake == runs_.end()) {
      runs_.push_back(std::move(served));
    } else {
      namesake->swap(served);
    }
  }

  void remove(std::string_view label) {
    const std::scoped_lock lock(mutex_);
    std::erase_if(runs_, [&](const auto& run) { return run->label == label; });
  }

  Answer answer(std::string_view name, const Question& question) {
    if (name == "runs") return list_runs();
    if (name == "cancel") {
      cancelled_[cancellations_++ % cancelled_.size()] = ticket_of(question);
      return json_answer(nullptr);
    }
    const auto answerer = answerers.find(name);
    if (answerer == answerers.end()) throw InputError("there is no such query");
    // A query with a ticket is a full one, which the page cancels when it has moved on.
    Effort effort{.full = question.has("ticket")};
    if (effort.full) {
      effort.wanted = [this, ticket = ticket_of(question)] {
        return !stopped && std::find(cancelled_.begin(), cancelled_.end(), ticket) == cancelled_.end();
      };
    }
    try {
      return answerer->second(*find_run(question), question, effort);
    } catch (const Abandoned&) {
      return {};
    }
  }

  std::atomic<bool> stopped = false;

 private:
  static std::uint64_t ticket_of(const Question& question) {
    return question.count("ticket", 1, std::size_t{1} << 53U);
  }

  Answer list_runs() const {
    const std::scoped_lock lock(mutex_);
    nlohmann::json entries = nlohmann::json::array();
    for (const auto& run : runs_)
      entries.push_back({{"id", run->id}, {"info", run_json(run->label, run->indexed, run->diagnostics)}});
    return json_answer(entries);
  }

  std::shared_ptr<const ServedRun> find_run(const Question& question) const {
    const std::uint64_t id = question.count("run", 0, UINT32_MAX);
    const std::scoped_lock lock(mutex_);
    const auto found = std::ranges::find(runs_, id, &ServedRun::id);
    if (found == runs_.end()) throw InputError("that run is no longer open; reload the page");
    return *found;
  }

  mutable std::mutex mutex_;
  std::vector<std::shared_ptr<const ServedRun>> runs_;
  std::atomic<std::uint64_t> next_id_ = 0;
  std::array<std::atomic<std::uint64_t>, 16> cancelled_{};  // the latest tickets
  std::atomic<std::size_t> cancellations_ = 0;
};

Queries::Queries() : state_(std::make_unique<State>()) {}

Queries::~Queries() = default;

void Queries::add(const Run& run) { state_->add(run); }

void Queries::remove(std::string_view label) { state_->remove(label); }

Answer Queries::answer(std::string_view name, const Parameters& parameters) const {
  return state_->answer(name, Question(parameters));
}

void Queries::stop() { state_->stopped = true; }

}  // namespace foresim::web
