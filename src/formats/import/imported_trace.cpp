#include "formats/import/imported_trace.hpp"

#include <cstring>

#include "errors/input_error.hpp"
#include "formats/lines.hpp"

namespace foresim::formats {
namespace {

constexpr std::uint16_t open_flag = 1U << 15U;

// A record in the spool is its length, the encoded call, and a Filling for each open operation.
using RecordLength = std::uint32_t;

template <typename Numbers, typename Table, typename Entry>
std::uint32_t intern(Numbers& numbers, std::string_view key, Table& table, Entry&& entry) {
  const auto [place, added] = numbers.try_emplace(absl::string_view(key.data(), key.size()), table.size());
  if (added) table.emplace_back(std::forward<Entry>(entry));
  return place->second;
}

}  // namespace

trace::Operation open_operation(trace::RequestId request) {
  return {.action = trace::Action::receive, .flags = open_flag, .request = request};
}

bool is_open(const trace::Operation& operation) { return operation.has(open_flag); }

class ImportedTrace::SpoolCursor final : public trace::Cursor {
 public:
  SpoolCursor(ImportedTrace& trace, trace::Rank rank)
      : trace_(trace),
        decoder_{.rank = rank, .previous_end = trace.delays_.empty() ? Duration{} : trace.delays_[rank]},
        buffer_(
            std::min<std::uint64_t>(rank_buffer_size(trace.definitions_.ranks), trace.spool_.size(rank))) {}

  bool next(trace::Call& call) override {
    if (!next_as_added(call)) return false;
    for (std::size_t place = 0; place < call.operations.size(); ++place) {
      if (!is_one_ranks_view(call.operations[place])) continue;
      const std::lock_guard guard(trace_.ledger_lock_);
      trace_.ledger_.complete(decoder_.rank, trace_.position_in(call.operations[place], decoder_.rank),
                              call.operations, place, passed_);
    }
    return true;
  }

  bool next_as_added(trace::Call& call) {
    if (!buffers(sizeof(RecordLength))) return false;
    RecordLength length = 0;
    std::memcpy(&length, &buffer_[begin_], sizeof length);
    buffers(length);
    std::string_view record(&buffer_[begin_] + sizeof length, length - sizeof length);
    begin_ += length;
    trace::decode(record, trace_.definitions_, decoder_, call);
    if (!record.empty()) fill_in(call.operations, record);
    return true;
  }

 private:
  static void fill_in(std::vector<trace::Operation>& operations, std::string_view fillings) {
    for (trace::Operation& operation : operations) {
      if (!is_open(operation)) continue;
      Filling filling;
      std::memcpy(&filling, fillings.data(), sizeof filling);
      fillings.remove_prefix(sizeof filling);
      if (filling.action == trace::Action::unknown) continue;
      operation = {.action = filling.action,
                   .collective = filling.collective,
                   .flags = filling.flags,
                   .peer = filling.peer,
                   .tag = filling.tag,
                   .communicator = filling.communicator,
                   .element_size = static_cast<std::uint32_t>(filling.element_size),
                   .bytes = filling.bytes,
                   .offset = filling.offset,
                   .request = operation.request};
    }
    std::erase_if(operations, is_open);
  }

  bool buffers(std::size_t wanted) {
    if (end_ - begin_ >= wanted) return true;
    offset_ += begin_;
    begin_ = 0;
    if (buffer_.size() < wanted) buffer_.resize(wanted);
    end_ = trace_.spool_.read(decoder_.rank, offset_, buffer_);
    return end_ >= wanted;
  }

  ImportedTrace& trace_;
  trace::CodecState decoder_;
  CollectiveLedger::Passed passed_;
  std::vector<char> buffer_;
  std::uint64_t offset_ = 0;  // of the buffer's start
  std::size_t begin_ = 0;
  std::size_t end_ = 0;
};

ImportedTrace::ImportedTrace(std::string path) : path_(std::move(path)) {}

std::uint32_t ImportedTrace::function(std::string_view name, trace::Kind kind) {
  return intern(functions_, std::string(name) + static_cast<char>(kind), definitions_.functions,
                trace::Function{std::string(name), kind});
}

std::uint32_t ImportedTrace::file(std::string_view name) {
  return intern(files_, name, definitions_.files, name);
}

std::uint32_t ImportedTrace::site(const trace::Site& site) {
  return 1 + intern(sites_, fmt::format("{}\n{}\n{}", site.function, site.file, site.line),
                    definitions_.sites, site);
}

std::uint32_t ImportedTrace::frame(trace::Frame frame) {
  const auto [known, added] = frames_.try_emplace({frame.site, frame.caller}, definitions_.frames.size() + 1);
  if (added) definitions_.frames.push_back(frame);
  return known->second;
}

std::uint32_t ImportedTrace::host(std::string_view name) {
  return intern(hosts_, name, definitions_.hosts, name);
}

trace::CommunicatorId ImportedTrace::add_communicator(trace::Communicator communicator) {
  bool in_order = communicator.first_group == 0 && std::ssize(communicator.members) == definitions_.ranks;
  for (trace::Rank rank = 0; in_order && rank < definitions_.ranks; ++rank)
    in_order = communicator.members[rank] == rank;
  definitions_.communicators.push_back(in_order ? trace::Communicator{} : std::move(communicator));
  return definitions_.communicators.size() - 1;
}

ImportedTrace::Gap ImportedTrace::append(trace::Rank rank, const trace::Call& call) {
  const bool parts_fit = std::max({call.work, call.sleep, call.start, call.duration}) <= trace::max_time;
  if (parts_fit) {
    earliest_ = std::min(earliest_, call.start - call.gap());
    latest_ = std::max(latest_, call.end());
  }
  if (!parts_fit || latest_ - earliest_ > trace::max_time)
    throw InputError("{}: rank {} runs for more than the limit of 20 days", path_, rank);
  if (rank >= std::ssize(encoders_)) encoders_.resize(rank + 1);
  encoders_[rank].rank = rank;
  record_.assign(sizeof(RecordLength), '\0');
  const auto [path, profile] =
      has_profiles_ ? RegionFrames::Labels{call.path, call.profile} : regions_.follow(*this, rank, call);
  const bool is_relabelled = path != call.path || profile != call.profile;
  if (is_relabelled) {
    labelled_ = call;
    labelled_.path = path;
    labelled_.profile = profile;
  }
  trace::encode(is_relabelled ? labelled_ : call, definitions_.resolution, encoders_[rank], record_);
  const Gap first_gap = spool_.size(rank) + record_.size();
  const Filling unknown;
  for (const trace::Operation& operation : call.operations) {
    if (is_open(operation)) record_ += raw_view(&unknown);
    has_views_ = has_views_ || is_one_ranks_view(operation);
  }
  const auto length = static_cast<RecordLength>(record_.size());
  std::memcpy(record_.data(), &length, sizeof length);
  spool_.append(rank, record_);
  return first_gap;
}

void ImportedTrace::fill(trace::Rank rank, Gap gap, const trace::Operation& operation) {
  const Filling filling{operation.action, operation.collective, operation.flags,
                        operation.peer,   operation.tag,        operation.communicator,
                        operation.bytes,  operation.offset,     operation.element_size};
  has_views_ = has_views_ || is_one_ranks_view(operation);
  spool_.overwrite(rank, gap, raw_view(&filling));
}

void ImportedTrace::delay(trace::Rank rank, Duration time) {
  delays_.resize(definitions_.ranks);
  delays_[rank] = time;
}

void ImportedTrace::finish() {
  std::vector<trace::CodecState>().swap(encoders_);
  regions_.weigh(definitions_.profiles);
  trace::Call call;
  for (trace::Rank rank = 0; has_views_ && rank < definitions_.ranks; ++rank) {
    CollectiveLedger::Passed passed;
    for (SpoolCursor cursor(*this, rank); cursor.next_as_added(call);) {
      for (const trace::Operation& operation : call.operations) {
        if (!is_one_ranks_view(operation)) continue;
        if (const Oddity* guess = ledger_.enter(position_in(operation, rank), operation, passed))
          notes_.count(*guess, [&] { return fmt::format("rank {}", rank); });
      }
    }
  }
  foresim::append(definitions_.diagnostics, notes_.diagnostics());
}

std::unique_ptr<trace::Cursor> ImportedTrace::open(trace::Rank rank) {
  return std::make_unique<SpoolCursor>(*this, rank);
}

std::uint32_t ImportedTrace::position_in(const trace::Operation& collective, trace::Rank rank) {
  const std::optional<std::uint32_t> position = positions_.of(rank, collective.communicator);
  if (!position)
    throw InputError("{}: rank {} calls a collective of a communicator that it is not in", path_, rank);
  return *position;
}

}  // namespace foresim::formats
