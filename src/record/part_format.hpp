// The file that one process leaves for the merge. It is private to Foresim, and any change to it needs a
// new part_version.
//
//   PartHeader | buffer of part_buffer_bytes | the records flushed so far
//
// The header and the buffer are mapped into the process, so whatever kills it loses nothing. The stream
// is the flushed bytes followed by the buffer's, up to `committed`.
//
// A call is two records, one as it is entered and one as it is left, so the calls of several threads may
// overlap and a call that never returned is still there. Numbers are varints, and `delay` is the
// nanoseconds since the previous record that had one. Operations are stored as their difference from the
// last ones at the same site, and not at all when there is none.
#pragma once

#include <array>
#include <cstdint>

#include "trace/call.hpp"

namespace foresim::record {

using Nanoseconds = std::int64_t;

inline constexpr const char* parts_variable = "FORESIM_PARTS";
// Set by `foresim record`, which has made the folder: a rank that does not find it is on another disk.
inline constexpr const char* launch_host_variable = "FORESIM_LAUNCH_HOST";
inline constexpr const char* part_extension = ".part";
// Made in the folder by the first process whose recording stops, which is the one that says so.
inline constexpr const char* stopped_marker = "stopped";

inline constexpr std::array<char, 8> part_magic{'f', 's', 'i', 'm', 'p', 'a', 'r', 't'};
inline constexpr std::uint32_t part_version = 5;
inline constexpr std::size_t part_header_bytes = 4096;
inline constexpr std::size_t part_buffer_bytes = std::size_t{64} * 1024;

// The empty polls since the last `enter`, which no record holds yet.
struct OpenPolls {
  std::uint64_t count = 0;
  Nanoseconds end = 0;
  Nanoseconds work = 0;
};

struct CacheOrMemory {
  std::uint64_t size = 0;
  std::uint32_t cores = 0;  // none if it was not measured
  double bandwidth = 0;
};

struct PartHeader {
  std::array<char, 8> magic = part_magic;
  std::uint32_t version = part_version;
  std::int32_t rank = -1;  // until MPI_Init has returned
  std::int32_t ranks = 0;
  std::uint32_t threads = 1;
  std::int32_t stopped_by = 0;  // the errno that ended the recording early
  std::int32_t clock_cost = 0;  // nanoseconds of each gap that went into reading the clock
  std::uint64_t flushed = 0;
  std::uint64_t committed = 0;
  OpenPolls polls;
  Nanoseconds loaded = 0;           // what the first delay counts from, on this process's clock
  Nanoseconds initialised = 0;      // when MPI_Init returned
  Nanoseconds latest = 0;           // of the last record
  Nanoseconds calendar_offset = 0;  // from that clock to the time of day
  double score = 0;                 // of its core
  std::array<char, 128> host{};
  std::array<char, 128> clock{};  // processes that read the same clock have the same text
  std::array<char, 128> job{};    // the launcher's name for the job, if it has one
  std::array<char, 128> library{};
  std::array<char, 1024> command{};
  std::array<std::uint64_t, 16> cores{};  // a bit for each that it may run on; none if that is not known
  std::uint32_t openmp_threads = 0;       // in its largest team
  std::uint8_t was_crowded = 0;           // its host had more threads that compute than cores
  std::uint8_t took_turns = 0;
  std::uint64_t largest_footprint = 0;
  std::array<CacheOrMemory, 4> memory_levels{};
};
static_assert(sizeof(PartHeader) <= part_header_bytes);

// A record opens with one number. If that is odd the record is an `enter`:
//   site * 4 + changed * 2 + 1, operations if changed, delay
// If it is even it is twice one of these. Sites, files, communicators, binaries and scripts' lines are
// numbered in the order of their records; the world is communicator 0 and has none. Frames count from 1, and
// 0 is none.
enum class Record : std::uint8_t {
  leave,          // delay
  leave_changed,  // operations, delay
  leave_polls,    // operations, count, work, delay
  away,           // core wait, sleep: of the gap before the next `enter`
  work,           // what other threads computed before the next `leave`
  thread,         // number: whose records follow
  failed,         // the open call returned an error, so its operations did not happen
  unmodelled,     // the open call
  site,           // function, kind, whether it may wait for other ranks, place
  file,           // path
  communicator,   // parent + 1, tag, local members, remote members: a count, then each one's difference;
                  // dimensions: a count, then twice each one's size, plus 1 if it is periodic
  suspend,        // CallbackKind, delay: the open call runs a callback of the program's, which may make calls
  resume,         // delay: the thread's latest suspended call is open again; `away` may precede it
  conditions,     // a sum of Condition: of the gap before the next `enter`, or of the call that is left next
  parallel,       // how much of the next gap's work all threads shared
  probe,          // what a fixed loop took at the two ends of the next gap
  touched,        // bytes: in the pages that were touched in the next gap
  footprint,      // bytes: touched since the last gap that had `touched` began
  missed,         // bytes: in the lines that the last cache missed in a gap that has `touched`
  sweep,          // bytes a millisecond, footprint: at which the next gap passed over its data
  memory_probe,   // what fetching a fixed amount of the working set took before the next gap
  binary,         // path
  script_line,    // function, file, line
  frame,          // caller, place
  path,           // frame: of the next `enter`, and of later ones at its site
  sample,         // caller's frame, place: where the work before the next `enter`, or `leave`, was found
};
inline constexpr Record last_record = Record::sample;

// Two numbers: a script's line by its number, or a binary and a return address in it.
struct PartPlace {
  static constexpr std::uint32_t unknown = 0;
  static constexpr std::uint32_t script = 1;
  static constexpr std::uint32_t first_binary = 2;

  std::uint32_t source = unknown;
  std::uint64_t offset = 0;
};

// How a stretch passes over its data.
struct Sweep {
  double rate = 0;  // bytes a nanosecond
  std::uint64_t footprint = 0;
};

struct Condition {
  enum : std::uint8_t {
    alone = 1,     // no other rank of the host computed meanwhile
    cold = 2,      // alone, but the caches held what others had left
    counted = 4,   // the first touch of each page was slow, since pages were being counted
    faulting = 8,  // much of it went into page faults
  };
};

enum class CallbackKind : std::uint8_t { ordinary, error_handler };

constexpr std::uint64_t entry_head(std::uint64_t site, bool changed) { return site * 4 + (changed ? 3 : 1); }
constexpr std::uint64_t head_of(Record record) { return static_cast<std::uint64_t>(record) * 2; }

// In a part, a peer is a rank of the operation's communicator. On an intercommunicator the local group
// is numbered after the remote one. A `complete` without a request gives the outcome of the call's own
// receive or read, and a `candidate` with Flag::cancelled is a request that MPI_Cancel was called on.
inline constexpr trace::RequestId new_request = ~trace::RequestId{0};

// How many of a site's last operations are remembered. Later ones differ from the one before them.
inline constexpr std::size_t remembered_operations = 8;

// An operation as numbers. It is stored as a mask of those that changed, and then their differences.
// The request is 0 for none, 1 for a new one, and otherwise 2 more than its distance from the latest.
using Fields = std::array<std::uint64_t, 9>;

inline Fields to_fields(const trace::Operation& operation, trace::RequestId latest) {
  std::uint64_t request = 0;
  if (operation.request == new_request) {
    request = 1;
  } else if (operation.request != trace::no_request) {
    request = latest - operation.request + 2;
  }
  return {static_cast<std::uint64_t>(operation.action) |
              static_cast<std::uint64_t>(operation.collective) << 8U | std::uint64_t{operation.flags} << 16U,
          static_cast<std::uint64_t>(operation.peer),
          static_cast<std::uint64_t>(operation.tag),
          operation.bytes.count(),
          request,
          operation.communicator,
          operation.offset.count(),
          operation.file,
          operation.element_size};
}

inline trace::Operation from_fields(const Fields& fields, trace::RequestId latest) {
  trace::RequestId request = trace::no_request;
  if (fields[4] == 1) {
    request = new_request;
  } else if (fields[4] != 0) {
    request = latest + 2 - fields[4];
  }
  return {.action = static_cast<trace::Action>(fields[0]),
          .collective = static_cast<trace::Collective>(fields[0] >> 8U),
          .flags = static_cast<std::uint16_t>(fields[0] >> 16U),
          .peer = static_cast<trace::Rank>(fields[1]),
          .tag = static_cast<std::int32_t>(fields[2]),
          .communicator = static_cast<trace::CommunicatorId>(fields[5]),
          .file = static_cast<std::uint32_t>(fields[7]),
          .element_size = static_cast<std::uint32_t>(fields[8]),
          .bytes = Bytes{fields[3]},
          .offset = Bytes{fields[6]},
          .request = request};
}

}  // namespace foresim::record
