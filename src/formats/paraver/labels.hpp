// A .pcf file: what the values of each type of event are called.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <utility>

namespace foresim::formats::paraver {

// Extrae's types of events.
enum EventType : std::uint64_t {
  flushing = 40000003,
  file_call = 40000004,
  first_mpi_call = 50000001,
  last_mpi_call = 50000005,
  collective_sent = 50100001,
  collective_received = 50100002,
  collective_root = 50100003,
  collective_communicator = 50100004,
  user_function = 60000019,
  caller = 70000001,  // and the next types for its own callers
  caller_line = 80000001
};

inline constexpr std::uint64_t most_callers = 100;

inline bool names_a_caller(std::uint64_t type) {
  return type - caller < most_callers || type - caller_line < most_callers;
}

class Labels {
 public:
  // Reads the .pcf beside the trace, if there is one.
  explicit Labels(const std::string& trace_path);

  const std::string& path() const { return path_; }
  bool found() const { return !names_.empty(); }
  // Empty if unknown. Without a .pcf, MPI's calls have the names that Extrae gives their numbers.
  std::string name(std::uint64_t type, std::uint64_t value) const;

 private:
  std::string path_;
  std::map<std::pair<std::uint64_t, std::uint64_t>, std::string> names_;
};

}  // namespace foresim::formats::paraver
