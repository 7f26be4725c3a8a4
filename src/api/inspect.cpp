#include "api/inspect.hpp"

#include <nlohmann/json.hpp>

namespace foresim::api {
namespace {

std::optional<trace::Call> last_call(trace::Reader& reader, trace::Rank rank) {
  const std::size_t stretches = reader.stretches(rank).size();
  if (stretches == 0) return std::nullopt;
  std::optional<trace::Call> last;
  trace::Call call;
  for (const auto cursor = reader.open_at(rank, stretches - 1); cursor->next(call);) last = call;
  return last;
}

}  // namespace

Inspection inspect(trace::Reader& reader) {
  Inspection inspection{totals_of(reader.definitions(), reader.summary())};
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
    if (const auto& call = inspection.last_calls[rank])
      calls.push_back(call_as_json(rank, *call, definitions));
  }
  return json;
}

}  // namespace foresim::api
