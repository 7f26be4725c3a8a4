#include "api/inspect.hpp"

#include <nlohmann/json.hpp>

namespace foresim::api {
namespace {

std::optional<trace::Call> last_call(trace::Reader& reader, trace::Rank rank) {
  const std::uint64_t wanted = reader.summary().early_end.ranks[rank].call;
  const std::vector<trace::Stretch> stretches = reader.stretches(rank);
  const auto later = std::ranges::upper_bound(stretches, wanted, {}, &trace::Stretch::first_call);
  if (later == stretches.begin()) return std::nullopt;
  const auto cursor = reader.open_at(rank, later - stretches.begin() - 1);
  trace::Call call;
  for (std::uint64_t index = std::prev(later)->first_call; cursor->next(call); ++index) {
    if (index == wanted) return call;
  }
  return std::nullopt;
}

}  // namespace

Inspection inspect(trace::Reader& reader, const PartsAsked& asked) {
  asked.check();
  const Parts parts = parts_of(asked, reader, reader.summary());
  Inspection inspection{totals_of(reader.definitions(), reader.summary(), diagnostics_of(parts))};
  inspection.parts = parts;
  for (trace::Rank rank = 0; !reader.summary().complete && rank < reader.definitions().ranks; ++rank)
    inspection.last_calls.push_back(last_call(reader, rank));
  return inspection;
}

Json as_json(const Inspection& inspection) {
  const trace::Definitions& definitions = inspection.definitions;
  Json json = as_json(static_cast<const Totals&>(inspection));
  json["hosts"] = definitions.hosts;
  if (definitions.score > 0) json["score"] = definitions.score;
  json["threads"] = definitions.most_threads();
  json["parallel_work_s"] =
      definitions.knows_parallel_work ? Json(to_seconds(inspection.summary.work.parallel_work)) : Json();
  Json& levels = json["memory_levels"] = Json::array();
  for (const trace::MemoryLevel& level : definitions.memory_levels) {
    levels.push_back({{"size_bytes", level.size == Bytes::max() ? Json() : Json(level.size.count())},
                      {"cores", level.cores},
                      {"bandwidth_bytes_per_s", level.bandwidth.bytes_per_second()}});
  }
  for (trace::CommunicatorId id = 0; id < definitions.communicators.size(); ++id) {
    if (definitions.communicators[id].grid.empty()) continue;
    Json& grid = json["grids"].emplace_back(Json{{"communicator", id}});
    for (const trace::Dimension& dimension : definitions.communicators[id].grid) {
      grid["dimensions"].push_back(dimension.size);
      grid["periodic"].push_back(dimension.periodic);
    }
  }
  if (inspection.summary.complete) return json;
  Json& calls = json["last_calls"] = Json::array();
  for (trace::Rank rank = 0; rank < definitions.ranks; ++rank) {
    if (const auto& call = inspection.last_calls[rank]) {
      calls.emplace_back(call_as_json(rank, *call, definitions))["waiting_for"] =
          inspection.summary.early_end.ranks[rank].awaited;
    }
  }
  json["deadlock"] = inspection.summary.early_end.deadlock;
  return json;
}

}  // namespace foresim::api
