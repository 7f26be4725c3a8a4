// Makes one trace of the parts that a job's ranks left.
#pragma once

#include <chrono>
#include <optional>

#include "collect/part.hpp"
#include "trace/summary.hpp"

namespace foresim::collect {

// What only the one who started the job knows.
struct Launch {
  std::string command;
  std::string host;
  std::chrono::system_clock::time_point ended;
};

struct Merged {
  trace::Definitions definitions;
  trace::Summary summary;
};

// The job must have at least one part.
Merged merge(Job job, const std::filesystem::path& output, const std::optional<Launch>& launch);

// Where the ranks of a job that is still running are.
trace::EarlyEnd look_at(Job job);

inline constexpr const char* no_part_found =
    "no part was found. Every host needs the recorder at the same path, inside any container too, and a host "
    "that does not share the folder keeps its own parts";

}  // namespace foresim::collect
