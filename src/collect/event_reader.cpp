#include "collect/event_reader.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "trace/grid.hpp"
#include "trace/varint.hpp"

namespace foresim::collect {

using record::Record;
using trace::Damage;

EventReader::EventReader(const Part& part, Catalogue& catalogue, Numbering& numbering)
    : catalogue_(catalogue),
      numbering_(numbering),
      bytes_(part.flushed()),
      later_bytes_(part.buffered()),
      loaded_(part.header().loaded),
      time_(loaded_) {}

bool EventReader::at_end() {
  if (bytes_.empty()) bytes_ = std::exchange(later_bytes_, {});
  return bytes_.empty();
}

std::uint8_t EventReader::take_byte() {
  if (at_end()) throw Damage("a record is cut short");
  const char byte = bytes_.front();
  bytes_.remove_prefix(1);
  return static_cast<std::uint8_t>(byte);
}

std::uint64_t EventReader::take_number() {
  std::uint64_t number = 0;
  for (unsigned shift = 0; shift < 64; shift += 7) {
    const std::uint64_t byte = take_byte();
    number |= (byte & 0x7fU) << shift;
    if (byte < 0x80) return number;
  }
  throw Damage("a number is too long");
}

std::uint64_t EventReader::take_below(std::uint64_t limit, const char* what) {
  const std::uint64_t number = take_number();
  if (number >= limit) throw Damage(fmt::format("{} is out of range", what));
  return number;
}

Nanoseconds EventReader::take_time() {
  return static_cast<Nanoseconds>(take_below(longest_recording, "a time"));
}

std::string EventReader::take_text() {
  std::string text;
  for (std::uint64_t left = take_number(); left > 0; --left) text += static_cast<char>(take_byte());
  return text;
}

std::vector<trace::Rank> EventReader::take_group() {
  const auto ranks = static_cast<std::uint64_t>(catalogue_.definitions().ranks);
  std::vector<trace::Rank> members;
  std::uint64_t member = 0;
  for (std::uint64_t left = take_below(ranks + 1, "a group's size"); left > 0; --left) {
    member += static_cast<std::uint64_t>(trace::unzigzag(take_number()));
    if (member >= ranks) throw Damage("a group's member is out of range");
    members.push_back(static_cast<trace::Rank>(member));
  }
  return members;
}

std::vector<trace::Dimension> EventReader::take_grid() {
  std::vector<trace::Dimension> grid;
  for (std::uint64_t left = take_number(); left > 0; --left) {
    const std::uint64_t number = take_below(2 * std::uint64_t{trace::max_ranks} + 2, "a grid's side");
    grid.push_back({static_cast<std::uint32_t>(number / 2), number % 2 == 1});
  }
  return grid;
}

CodePlace EventReader::take_place() {
  using record::PartPlace;
  const std::uint64_t source = take_below(PartPlace::first_binary + binaries_, "a binary");
  if (source == PartPlace::unknown) return {.address = take_number()};
  if (source == PartPlace::script)
    return {CodePlace::Source::script, numbering_.script_lines[take_below(script_lines_, "a script's line")]};
  return {CodePlace::Source::binary, numbering_.binaries[source - PartPlace::first_binary], take_number()};
}

PathEnd EventReader::take_frame() { return numbering_.frames[take_below(frames_, "a frame")]; }

bool EventReader::next(Event& event) {
  event.operations.clear();
  event.samples.clear();
  event = {.operations = std::move(event.operations), .samples = std::move(event.samples)};
  while (!at_end()) {
    const std::uint64_t head = take_number();
    if (head % 2 == 1) {
      read_entry(head, event);
      return true;
    }
    if (head / 2 > static_cast<std::uint64_t>(record::last_record))
      throw Damage("a record is of no known kind");
    switch (const auto kind = static_cast<Record>(head / 2)) {
      case Record::leave:
      case Record::leave_changed:
      case Record::leave_polls: read_exit(kind, event); return true;
      case Record::suspend: read_suspension(event); return true;
      case Record::resume: read_resumption(event); return true;
      case Record::away:
        event.core_wait = take_time();
        event.sleep = take_time();
        break;
      case Record::conditions:
        event.conditions = static_cast<std::uint8_t>(take_below(256, "a gap's conditions"));
        break;
      case Record::parallel: event.parallel_work = take_time(); break;
      case Record::probe: event.probe = take_time(); break;
      case Record::touched: event.touched = take_below(trace::max_bytes.count(), "a count of pages"); break;
      case Record::footprint: event.footprint = take_below(trace::max_bytes.count(), "a footprint"); break;
      case Record::missed: event.missed = std::min(take_number(), trace::max_bytes.count()); break;
      case Record::sweep: read_sweep(event); break;
      case Record::memory_probe: event.memory_probe = take_time(); break;
      case Record::binary: read_binary(); break;
      case Record::script_line: read_script_line(); break;
      case Record::frame: read_frame(); break;
      case Record::path: next_path_ = take_frame().frame; break;
      case Record::sample: read_sample(event); break;
      case Record::work: event.work_of_others = take_time(); break;
      case Record::thread: thread_ = static_cast<std::uint32_t>(take_below(1U << 24U, "a thread")); break;
      case Record::failed: event.failed = true; break;
      case Record::unmodelled: event.unmodelled = true; break;
      case Record::site: read_site(); break;
      case Record::file: read_file(); break;
      case Record::communicator: read_communicator(); break;
    }
  }
  return false;
}

void EventReader::read_site() {
  const trace::Function function{
      take_text(),
      static_cast<trace::Kind>(take_below(static_cast<int>(trace::Kind::region) + 1, "a kind of call"))};
  const bool may_wait = take_number() != 0;
  const CodePlace place = take_place();
  sites_.emplace_back();
  if (sites_.size() <= numbering_.sites.size()) return;
  numbering_.sites.push_back(catalogue_.add_site(function, place));
  numbering_.sites.back().is_file_call = function.kind == trace::Kind::io && !may_wait;
}

void EventReader::read_file() {
  const std::string path = take_text();
  if (++files_ > numbering_.files.size()) numbering_.files.push_back(catalogue_.add_file(path));
}

void EventReader::read_binary() {
  const std::string path = take_text();
  if (++binaries_ > numbering_.binaries.size())
    numbering_.binaries.push_back(catalogue_.call_tree().add_binary(path));
}

void EventReader::read_script_line() {
  const trace::Site line{take_text(), take_text(), static_cast<std::uint32_t>(take_number())};
  if (++script_lines_ > numbering_.script_lines.size())
    numbering_.script_lines.push_back(catalogue_.call_tree().add_site(line));
}

void EventReader::read_frame() {
  const PathEnd caller = take_frame();
  const CodePlace place = take_place();
  if (++frames_ > numbering_.frames.size())
    numbering_.frames.push_back(catalogue_.call_tree().extend(caller, place));
}

void EventReader::read_sample(Event& event) {
  const PathEnd caller = take_frame();
  event.samples.push_back(catalogue_.call_tree().frame_of_sample(caller, take_place()));
}

void EventReader::read_sweep(Event& event) {
  event.sweep = {static_cast<double>(take_number()) / 1e6,
                 take_below(trace::max_bytes.count(), "a footprint")};
}

void EventReader::read_communicator() {
  const std::uint64_t parent = take_below(communicators_ + 1, "a communicator's parent");
  const CommunicatorRecord record{
      .parent = parent > 0 ? std::optional(numbering_.communicators[parent - 1]) : std::nullopt,
      .tag = take_number(),
      .local = take_group(),
      .remote = take_group(),
      .grid = take_grid()};
  if (!trace::fits(record.grid, record.local.size() + record.remote.size()))
    throw Damage("a grid does not fit its ranks");
  if (record.local.empty() && !record.parent) throw Damage("a communicator has no members");
  if (++communicators_ > numbering_.communicators.size()) catalogue_.add_communicator(record, numbering_);
}

void EventReader::read_entry(std::uint64_t head, Event& event) {
  const std::uint64_t site = head / 4;
  if (site >= sites_.size()) throw Damage("a call's site is out of range");
  if (!open_sites_.emplace(thread_, site).second) throw Damage("a call begins inside another");
  event.step = Event::Step::enter;
  event.path = sites_[site].path = std::exchange(next_path_, std::nullopt).value_or(sites_[site].path);
  read_operations((head & 2U) != 0, sites_[site].entering, event);
  finish(event, site);
}

void EventReader::read_exit(Record kind, Event& event) {
  const auto open = open_sites_.extract(thread_);
  if (!open) throw Damage("a call ends that never began");
  read_operations(kind != Record::leave, sites_[open.mapped()].leaving, event);
  if (kind == Record::leave_polls) {
    event.polls = take_number();
    event.work_between_polls = take_time();
  }
  finish(event, open.mapped());
}

void EventReader::read_suspension(Event& event) {
  const auto open = open_sites_.extract(thread_);
  if (!open) throw Damage("a callback runs outside any call");
  suspended_sites_[thread_].push_back(open.mapped());
  event.step = Event::Step::suspend;
  event.callback = static_cast<record::CallbackKind>(
      take_below(static_cast<int>(record::CallbackKind::error_handler) + 1, "a kind of callback"));
  finish(event, open.mapped());
}

void EventReader::read_resumption(Event& event) {
  std::vector<std::size_t>& suspended = suspended_sites_[thread_];
  if (suspended.empty() || !open_sites_.emplace(thread_, suspended.back()).second)
    throw Damage("a callback ends out of turn");
  event.step = Event::Step::resume;
  finish(event, suspended.back());
  suspended.pop_back();
}

void EventReader::finish(Event& event, std::size_t site) {
  time_ += take_time();
  if (time_ - loaded_ > longest_recording) throw Damage("it lasts longer than the limit of 20 days");
  event.time = time_;
  event.thread = thread_;
  event.site = numbering_.sites[site];
}

void EventReader::read_operations(bool changed, std::vector<record::Fields>& last, Event& event) {
  if (!changed) {
    for (const record::Fields& fields : last) add_operation(fields, event);
    return;
  }
  const std::uint64_t count = take_number();
  last.resize(std::min<std::uint64_t>(count, record::remembered_operations));
  record::Fields fields{};
  for (std::uint64_t index = 0; index < count; ++index) {
    if (index < last.size()) fields = last[index];
    const std::uint64_t mask = take_number();
    for (std::size_t field = 0; field < fields.size(); ++field) {
      if ((mask >> field & 1U) != 0)
        fields[field] += static_cast<std::uint64_t>(trace::unzigzag(take_number()));
    }
    if (index < last.size()) last[index] = fields;
    add_operation(fields, event);
  }
}

void EventReader::add_operation(const record::Fields& fields, Event& event) {
  trace::Operation& operation = event.operations.emplace_back(record::from_fields(fields, latest_request_));
  if (operation.request == record::new_request) operation.request = ++latest_request_;
  if (operation.family() == trace::Family::unknown || !is_known(operation.collective) ||
      operation.communicator >= communicators_ || (operation.on_file() && operation.file >= files_))
    throw Damage("an operation is out of range");
  if (operation.on_file()) operation.file = numbering_.files[operation.file];

  const auto [id, first_peer] = numbering_.communicators[operation.communicator];
  const trace::Definitions& definitions = catalogue_.definitions();
  const trace::Communicator& communicator = definitions.communicators[id];
  const std::size_t size = definitions.size_of(communicator);
  operation.communicator = id;
  // A program may name a rank that does not exist. Its call then fails, or ends the run.
  if (operation.peer < trace::no_rank || std::cmp_greater_equal(operation.peer, size)) {
    operation.peer = trace::no_rank;
  } else if (operation.peer >= 0 && !communicator.members.empty()) {
    operation.peer = communicator.members[(static_cast<std::size_t>(operation.peer) + first_peer) % size];
  }
}

}  // namespace foresim::collect
