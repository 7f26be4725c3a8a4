// Reads a .prv file into moments. A message's record stands where it was sent, so the moments of its receiver
// are out of order until they are sorted.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <cstdint>
#include <optional>
#include <vector>

#include "formats/import/call_assembler.hpp"
#include "formats/import/external_sort.hpp"
#include "formats/lines.hpp"
#include "formats/paraver/labels.hpp"

namespace foresim::formats::paraver {

struct Moment {
  // At one time, messages come first, so that a call finds them as it begins or ends.
  enum class Type : std::uint8_t {
    send,
    post,
    arrival,
    enter,
    details,
    leave,
    enter_state,
    leave_state,
    enter_region,
    leave_region
  };
  static constexpr std::uint32_t unknown_communicator = UINT32_MAX;

  Duration time{};
  trace::Rank rank = 0;
  std::uint16_t thread = 0;
  Type type = Type::send;
  bool is_root : 1 = false;
  std::uint8_t family : 2 = 0;  // MPI's calls, the tracer's flushing and file calls each have their own ends
  std::uint32_t subject = 0;  // a message's peer, a call's place in Records::callees, or a region's function
  std::uint32_t context = 0;  // a message's tag, or a collective's communicator
  std::uint64_t bytes = 0;
  // Of a send, when its receive was posted and when it arrived, in picoseconds. Of a post or an arrival, the
  // message's number. Of a call, the bytes that it received and its path.
  std::uint64_t first = 0;
  std::uint64_t second = 0;

  bool is_message() const { return type == Type::send || type == Type::post || type == Type::arrival; }

  bool operator<(const Moment& other) const {
    if (rank != other.rank) return rank < other.rank;
    return time != other.time ? time < other.time : is_message() && !other.is_message();
  }
};

struct Lifetime {
  Duration begin = Duration::max();
  Duration end{};
};

struct Records {
  ExternalSort<Moment> moments;
  std::vector<Callee> callees;
  std::vector<Lifetime> lifetimes;  // by rank
  bool has_mpi_events = false;      // otherwise states stand for calls
};

// Gives `trace` its ranks, hosts and communicators.
void read_records(ImportedTrace& trace, Records& records);

}  // namespace foresim::formats::paraver
