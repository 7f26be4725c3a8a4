#include "formats/paraver/records.hpp"

#include <algorithm>

#include "formats/paraver/header.hpp"
#include "formats/words.hpp"

namespace foresim::formats::paraver {
namespace {

enum State : std::uint64_t { running = 1, not_created = 2 };

// The call that one of Paraver's usual states stands for, in a trace that has no events for MPI.
std::string_view function_of_state(std::uint64_t state) {
  switch (state) {
    case 3: return "MPI_Recv";
    case 4: return "MPI_Send";
    case 6: return "MPI_Probe";
    case 8: return "MPI_Waitall";
    case 10: return "MPI_Isend";
    case 11: return "MPI_Irecv";
    case 12: return "I/O";
    case 13: return "group communication";
    case 16: return "MPI_Sendrecv";
    default: return {};
  }
}

// Extrae shortens a long name, and gives the whole in brackets.
std::string unshortened(const std::string& label) {
  const std::size_t bracket = label.find(" [");
  if (bracket == std::string::npos || !label.ends_with(']')) return label;
  return label.substr(bracket + 2, label.size() - bracket - 3);
}

class RecordReader {
 public:
  RecordReader(ImportedTrace& trace, Records& records)
      : trace_(trace),
        records_(records),
        text_(trace.path()),
        lines_(text_),
        header_(read_header(lines_)),
        labels_(trace.path()) {}

  void read() {
    trace_.definitions().ranks = header_.first_ranks.back();
    trace_.definitions().resolution = header_.unit;
    records_.lifetimes.resize(header_.tasks.size());
    running_times_.resize(header_.tasks.size());
    for (std::string_view line; lines_.next(line);) {
      line = trimmed(line);
      if (!line.empty() && line.front() != '#') read_line(line);
    }
    describe_processes();
    Diagnostics& said = trace_.definitions().diagnostics;
    if (!labels_.found() && records_.has_mpi_events) {
      said.push_back(Diagnostic::info(
          "labels_missing",
          labels_.path() +
              " is missing or names no call, so MPI's calls are taken to be numbered as Extrae does"));
    }
    if (const auto last = std::ranges::max(records_.lifetimes, {}, &Lifetime::end).end;
        static_cast<std::uint64_t>(last / header_.unit) < header_.length - header_.length / 100) {
      said.push_back(Diagnostic::error(
          "file_cut_short",
          fmt::format("the records end at {} of the header's {}, so the file may be cut short",
                      last / header_.unit, header_.length)));
      trace_.definitions().complete = false;
    }
  }

 private:
  static constexpr std::uint32_t local_call = UINT32_MAX;

  void read_line(std::string_view line) {
    const char kind = line.size() > 1 && line[1] == ':' ? line.front() : '\0';
    if (kind == 'i') return;  // an intercommunicator, whose collectives are counted where they are met
    if (kind == '4' || kind == 'd')
      return note({"unknown_record", "a record of a kind that Extrae no longer writes is dropped"});
    if (kind != 'c' && (kind < '1' || kind > '3')) {
      lines_.refuse(
          "{} is no Paraver record; one begins with 1: for a state, 2: for events or 3: for a message",
          shown(line));
    }
    split(line.substr(2));
    if (kind == '1') return read_state();
    if (kind == '2') return read_events();
    return kind == '3' ? read_message() : read_communicator();
  }

  // By hand, since nearly all of a trace is digits. Events may have negative values, which wrap around.
  void split(std::string_view line) {
    fields_.clear();
    for (const char* next = line.begin();; ++next) {
      const char* const first = next;
      const bool negative = next != line.end() && *next == '-';
      const char* const digits = next += negative ? 1 : 0;
      std::uint64_t value = 0;
      for (; next != line.end() && static_cast<unsigned char>(*next - '0') < 10; ++next)
        value = 10 * value + (*next - '0');
      if (next == digits || next - digits > 20 || (next != line.end() && *next != ':')) {
        lines_.refuse("field {}, {}, is not a whole number", fields_.size() + 2,
                      shown({first, std::find(first, line.end(), ':')}));
      }
      fields_.push_back(negative ? 0 - value : value);
      if (next == line.end()) return;
    }
  }

  trace::Rank rank_of(std::uint64_t application, std::uint64_t task) const {
    const std::vector<trace::Rank>& first = header_.first_ranks;
    if (application - 1 >= first.size() - 1 ||
        task - 1 >= static_cast<std::uint64_t>(first[application] - first[application - 1])) {
      lines_.refuse("the header has no task {} in application {}", task, application);
    }
    return first[application - 1] + static_cast<trace::Rank>(task - 1);
  }

  Duration time_at(std::size_t field) const {
    if (fields_[field] > latest_tick_)
      lines_.refuse("the time {} is past the limit of 20 days", fields_[field]);
    return header_.unit * static_cast<std::int64_t>(fields_[field]);
  }

  // From the five fields CPU, application, task, thread and time.
  Moment moment_at(std::size_t field, Moment::Type type) {
    const trace::Rank rank = rank_of(fields_[field + 1], fields_[field + 2]);
    const std::uint64_t thread = fields_[field + 3] - 1;
    if (thread >= UINT16_MAX) lines_.refuse("{} is not a thread from 1 to {}", thread + 1, UINT16_MAX);
    return {
        .time = time_at(field + 4), .rank = rank, .thread = static_cast<std::uint16_t>(thread), .type = type};
  }

  void lives(trace::Rank rank, Duration from, Duration until) {
    Lifetime& life = records_.lifetimes[rank];
    life = {std::min(life.begin, from), std::max(life.end, until)};
  }

  void keep(const Moment& moment) {
    lives(moment.rank, moment.time, moment.time);
    records_.moments.add(moment);
  }

  void read_state() {
    if (fields_.size() != 7)
      lines_.refuse("a state has 8 fields, not {}: 1:CPU:APPLICATION:TASK:THREAD:BEGIN:END:STATE",
                    fields_.size() + 1);
    Moment moment = moment_at(0, Moment::Type::enter_state);
    const Duration end = std::max(time_at(5), moment.time);
    const std::uint64_t state = fields_[6];
    if (state == not_created) return;
    lives(moment.rank, moment.time, end);
    if (state == running) {
      std::vector<Duration>& times = running_times_[moment.rank];
      if (times.size() <= moment.thread) times.resize(moment.thread + 1);
      times[moment.thread] += std::min(end - moment.time, trace::max_time - times[moment.thread]);
    }
    if (records_.has_mpi_events || function_of_state(state).empty()) return;
    moment.subject = callee_of(0, state);
    moment.context = Moment::unknown_communicator;
    keep(moment);
    keep({.time = end, .rank = moment.rank, .thread = moment.thread, .type = Moment::Type::leave_state});
  }

  void read_events() {
    if (fields_.size() < 7 || fields_.size() % 2 == 0)
      lines_.refuse("events read 2:CPU:APPLICATION:TASK:THREAD:TIME and then pairs of TYPE:VALUE");
    Moment call = moment_at(0, Moment::Type::enter);
    lives(call.rank, call.time, call.time);
    call.context = Moment::unknown_communicator;
    callers_.clear();
    std::size_t calls = 0;
    for (std::size_t field = 5; field < fields_.size(); field += 2) {
      const std::uint64_t value = fields_[field + 1];
      switch (fields_[field]) {
        case collective_sent: call.bytes = value; break;
        case collective_received: call.first = value; break;
        case collective_root: call.is_root = value != 0; break;
        case collective_communicator: call.context = communicator_of(fields_[1], value); break;
        default:
          if (names_a_caller(fields_[field])) note_caller(fields_[field], value);
          calls += bounds_a_call(fields_[field]) || fields_[field] == user_function ? 1 : 0;
      }
    }
    call.second = path_of_callers();
    // Some tools give each event a line of its own.
    if (calls == 0 &&
        (call.bytes + call.first > 0 || call.is_root || call.context != Moment::unknown_communicator)) {
      call.type = Moment::Type::details;
      keep(call);
    }
    for (std::size_t field = 5; calls > 0 && field < fields_.size(); field += 2)
      read_bound(call, fields_[field], fields_[field + 1]);
  }

  static bool bounds_a_call(std::uint64_t type) {
    return (type >= first_mpi_call && type <= last_mpi_call) || type == file_call || type == flushing;
  }

  void read_bound(Moment moment, std::uint64_t type, std::uint64_t value) {
    if (type == user_function) {
      moment.type = value == 0 ? Moment::Type::leave_region : Moment::Type::enter_region;
      if (value != 0) moment.subject = region_of(value);
    } else if (bounds_a_call(type)) {
      records_.has_mpi_events = records_.has_mpi_events || type >= first_mpi_call;
      moment.type = value == 0 ? Moment::Type::leave : Moment::Type::enter;
      moment.family = type >= first_mpi_call ? 0 : 1 + type - flushing;
      if (value != 0) moment.subject = callee_of(type, value);
      if (moment.subject == local_call) return;
    } else {
      return;
    }
    keep(moment);
  }

  void read_message() {
    if (fields_.size() != 14)
      lines_.refuse(
          "a message has 15 fields, not {}: 3, six for its sender, six for its receiver, its size and its "
          "tag",
          fields_.size() + 1);
    Moment send = moment_at(0, Moment::Type::send);
    Moment receive = moment_at(6, Moment::Type::post);
    const Duration arrival = time_at(11);
    // Simulators write a message that arrives before it is asked for.
    const Duration received = std::max(arrival, receive.time);
    if (fields_[12] > trace::max_bytes.count()) {
      // Extrae prints the size as an int.
      if (0 - fields_[12] > INT32_MAX + std::uint64_t{1})
        lines_.refuse("the message's size is past the limit of 1 PiB");
      fields_[12] &= UINT32_MAX;
    }
    send.subject = receive.rank;
    receive.subject = send.rank;
    send.context = receive.context = fields_[13] & INT32_MAX;
    send.bytes = receive.bytes = fields_[12];
    send.first = receive.time.count();
    send.second = received.count();
    receive.first = ++messages_;
    keep(send);
    keep(receive);
    receive.type = Moment::Type::arrival;
    receive.time = received;
    keep(receive);
  }

  void read_communicator() {
    if (fields_.size() < 3 || fields_[2] != fields_.size() - 3)
      lines_.refuse("a communicator reads c:APPLICATION:ID:COUNT and then so many tasks");
    // Old tracers describe MPI_COMM_SELF once for all ranks, as the task -1.
    if (fields_.size() == 4 && fields_[3] == UINT64_MAX) return;
    // Extrae lists every application's communicators under each, even under one that lacks their tasks.
    const std::vector<trace::Rank>& first = header_.first_ranks;
    if (first.size() > 2 && fields_[0] - 1 < first.size() - 1) {
      const auto tasks = static_cast<std::uint64_t>(first[fields_[0]] - first[fields_[0] - 1]);
      if (std::any_of(fields_.begin() + 3, fields_.end(), [&](std::uint64_t task) { return task > tasks; }))
        return;
    }
    trace::Communicator made;
    for (std::size_t field = 3; field < fields_.size(); ++field)
      made.members.push_back(rank_of(fields_[0], fields_[field]));
    if (!made.members.empty()) described_communicators_[{fields_[0], fields_[1]}] = {std::move(made)};
  }

  // A trace describes one for each rank's MPI_COMM_SELF, so they are defined only when used.
  std::uint32_t communicator_of(std::uint64_t application, std::uint64_t id) {
    const auto found = described_communicators_.find({application, id});
    if (found == described_communicators_.end()) return Moment::unknown_communicator;
    auto& [members, number] = found->second;
    if (number) return *number;
    number = trace_.add_communicator(std::move(members));
    std::vector<trace::Communicator>& all = trace_.definitions().communicators;
    if (all.back().members.empty() && !std::exchange(has_world_, true)) {
      all.pop_back();
      number = trace::world;
    }
    return *number;
  }

  // Type 0 stands for states.
  std::uint32_t callee_of(std::uint64_t type, std::uint64_t value) {
    const auto [known, added] = callees_.try_emplace({type, value}, records_.callees.size());
    if (!added) return known->second;
    const std::string name = type == 0 ? std::string(function_of_state(value)) : labels_.name(type, value);
    if (const MpiFunction* mpi = find_mpi_function(name)) {
      records_.callees.push_back(define_callee(trace_, *mpi));
    } else if (type == flushing) {
      records_.callees.push_back(define_callee(trace_, "flushing the trace", trace::Kind::other));
    } else if (type == file_call || name == "I/O") {
      records_.callees.push_back(
          define_callee(trace_, name.empty() ? "I/O" : name.substr(0, name.find('(')), trace::Kind::io));
    } else if (type == 0) {
      records_.callees.push_back(define_callee(trace_, name, trace::Kind::collective));
      records_.callees.back().needs_description = true;
    } else {
      known->second = local_call;
    }
    return known->second;
  }

  std::uint32_t region_of(std::uint64_t value) {
    const auto [known, added] = regions_.try_emplace(value);
    if (added) {
      const std::string name = unshortened(labels_.name(user_function, value));
      known->second =
          trace_.function(name.empty() ? fmt::format("function {}", value) : name, trace::Kind::region);
    }
    return known->second;
  }

  void note_caller(std::uint64_t type, std::uint64_t value) {
    const std::uint64_t level = type - (type < caller_line ? caller : caller_line);
    if (level >= callers_.size()) callers_.resize(level + 1);
    (type < caller_line ? callers_[level].first : callers_[level].second) = value;
  }

  std::uint32_t path_of_callers() {
    std::uint32_t path = 0;
    for (std::size_t level = callers_.size(); level-- > 0;) {
      if (const std::uint32_t site = site_of(level, callers_[level])) path = trace_.frame({site, path});
    }
    return path;
  }

  // A line's label reads "71 (balance.F90, epoch2d)".
  std::uint32_t site_of(std::size_t level, std::pair<std::uint64_t, std::uint64_t> values) {
    const auto [known, added] = sites_.try_emplace({level, values});
    if (!added) return known->second;
    trace::Site site{.function = unshortened(labels_.name(caller + level, values.first))};
    if (site.function == "Unresolved" || site.function == "_NOT_Found" || values.first == 0)
      site.function.clear();
    const std::string label = unshortened(labels_.name(caller_line + level, values.second));
    std::string_view rest = label;
    site.line = to_number<std::uint32_t>(take_word(rest)).value_or(0);
    if (site.line > 0 && rest.starts_with(" (")) site.file = rest.substr(2, rest.find_first_of(",)") - 2);
    return known->second = site == trace::Site{} ? 0 : trace_.site(site);
  }

  // As in the recorder, a thread counts if it did an eighth of the busiest one's work.
  void describe_processes() {
    const std::vector<std::string> names = node_names(labels_.path());
    for (std::size_t rank = 0; rank < header_.tasks.size(); ++rank) {
      const std::uint32_t node = header_.tasks[rank].node;
      const std::vector<Duration>& times = running_times_[rank];
      const Duration busiest = times.empty() ? Duration{} : std::ranges::max(times);
      const auto threads = std::ranges::count_if(times, [&](Duration time) { return time > busiest / 8; });
      trace_.definitions().processes.push_back(
          {trace_.host(node - 1 < names.size() ? names[node - 1] : fmt::format("node {}", node)),
           std::max<std::uint32_t>(threads, 1)});
    }
  }

  void note(const Oddity& what) {
    trace_.notes().count(what, [&] { return lines_.place(); });
  }

  struct DescribedCommunicator {
    trace::Communicator members;
    std::optional<trace::CommunicatorId> number;
  };
  using Pair = std::pair<std::uint64_t, std::uint64_t>;

  ImportedTrace& trace_;
  Records& records_;
  StreamedText text_;
  Lines lines_;
  Header header_;
  Labels labels_;
  std::uint64_t latest_tick_ = trace::max_time / header_.unit;
  std::vector<std::uint64_t> fields_;                 // after the record's kind
  std::vector<std::vector<Duration>> running_times_;  // by rank and thread
  absl::flat_hash_map<Pair, DescribedCommunicator> described_communicators_;
  absl::flat_hash_map<Pair, std::uint32_t> callees_;
  absl::flat_hash_map<std::pair<std::size_t, Pair>, std::uint32_t> sites_;
  std::vector<Pair> callers_;  // by level: a function and a line
  absl::flat_hash_map<std::uint64_t, std::uint32_t> regions_;
  std::uint64_t messages_ = 0;
  bool has_world_ = false;
};

}  // namespace

void read_records(ImportedTrace& trace, Records& records) { RecordReader(trace, records).read(); }

}  // namespace foresim::formats::paraver
