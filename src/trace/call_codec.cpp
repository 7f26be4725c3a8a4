#include "trace/call_codec.hpp"

#include <algorithm>
#include <array>
#include <bit>

#include "trace/varint.hpp"

namespace foresim::trace {
namespace {

// The common fields come first, so that a mask fits one byte, and those that vary most stand together,
// which compresses best.
struct CallField {
  enum : std::size_t {
    function,
    operations,
    site,
    gap,
    duration,
    waited,
    unexplained_gap,
    core_wait,
    sleep,
    inner_work,
    inner_delay,
    count,
    thread,
    flags,
    io_delay,
    parallel_work,
    traffic,
    footprint,
    memory_wait,
    path,
    profile,
    size
  };
};

struct OperationField {
  enum : std::size_t {
    action,
    peer,
    bytes,
    tag,
    request,
    flags,
    sent_call,
    sent_start,
    communicator,
    collective,
    element_size,
    file,
    offset,
    size
  };
};

constexpr std::uint64_t unmodelled_bit = 1;
constexpr std::uint64_t unfinished_bit = 2;

[[noreturn, gnu::cold, gnu::noinline]] void throw_damage(const char* what) { throw Damage(what); }

template <typename Field>
using Fields = std::array<std::uint64_t, Field::size>;

template <typename Field>
void put_fields(const Fields<Field>& fields, std::string& bytes) {
  std::uint64_t mask = 0;
  for (std::size_t i = 0; i < fields.size(); ++i) mask |= std::uint64_t{fields[i] != 0} << i;
  std::array<char, (Field::size + 1) * max_varint_size> buffer;
  char* end = put_varint(buffer.data(), mask);
  for (; mask != 0; mask &= mask - 1) end = put_varint(end, fields[std::countr_zero(mask)]);
  bytes.append(buffer.data(), static_cast<std::size_t>(end - buffer.data()));
}

constexpr std::uint64_t mask_of(std::size_t field) { return std::uint64_t{1} << field; }

// Reads records, whose fields must be asked for in their order.
class FieldReader {
 public:
  explicit FieldReader(std::string_view bytes) : next_(bytes.data()), end_(bytes.data() + bytes.size()) {}

  void begin_record() { mask_ = take_number(); }
  bool has(std::size_t field) const { return (mask_ >> field & 1U) != 0; }
  bool has_any(std::uint64_t fields) const { return (mask_ & fields) != 0; }
  bool has_any_from(std::size_t field) const { return mask_ >> field != 0; }
  std::uint64_t take(std::size_t field) { return has(field) ? take_number() : 0; }

  // Later versions may add fields.
  void skip_from(std::size_t field) {
    for (std::uint64_t rest = mask_ >> field; rest != 0; rest &= rest - 1) take_number();
  }

  std::string_view unread() const { return {next_, end_}; }

 private:
  std::uint64_t take_byte() {
    if (next_ == end_) throw_damage("a number is cut short");
    return static_cast<std::uint8_t>(*next_++);
  }

  // Most numbers take one byte.
  std::uint64_t take_number() {
    std::uint64_t byte = take_byte();
    if (byte < 0x80) [[likely]]
      return byte;
    std::uint64_t number = byte & 0x7fU;
#pragma GCC unroll 1
    for (unsigned shift = 7; shift < 64; shift += 7) {
      byte = take_byte();
      number |= (byte & 0x7fU) << shift;
      if (byte < 0x80) return number;
    }
    throw_damage("a number is cut short");
  }

  const char* next_;
  const char* end_;
  std::uint64_t mask_ = 0;
};

std::int64_t to_ticks(Duration time, Duration resolution) {
  if (resolution.count() == 1 || time == Duration::zero()) return time.count();
  if (time % resolution != Duration::zero()) throw std::logic_error("a time is finer than its trace's clock");
  return time / resolution;
}

Duration in_range(Duration time) {
  if (static_cast<std::uint64_t>(time.count()) + max_time.count() > 2 * max_time.count())
    throw_damage("a time is out of range");
  return time;
}

Duration signed_time(std::uint64_t field, Duration resolution) {
  if (field == 0) return {};
  std::int64_t picoseconds = 0;
  if (__builtin_mul_overflow(unzigzag(field), resolution.count(), &picoseconds)) picoseconds = INT64_MAX;
  return in_range(Duration{picoseconds});
}

Duration time_span(std::uint64_t field, Duration resolution) {
  if (field == 0) return {};
  std::int64_t picoseconds = 0;
  if (__builtin_mul_overflow(field, resolution.count(), &picoseconds)) picoseconds = INT64_MAX;
  return in_range(Duration{picoseconds});
}

std::uint32_t below(std::uint64_t value, std::size_t limit, const char* damage) {
  if (value >= limit) throw_damage(damage);
  return static_cast<std::uint32_t>(value);
}

// One more than a place in the table, or 0.
std::uint32_t place_in(const auto& table, std::uint64_t value, const char* damage) {
  return value == 0 ? 0 : below(value, table.size() + 1, damage);
}

std::uint64_t difference(std::uint64_t value, std::uint64_t base) {
  return zigzag(static_cast<std::int64_t>(value - base));
}

std::uint64_t undo_difference(std::uint64_t field, std::uint64_t base) {
  return base + static_cast<std::uint64_t>(unzigzag(field));
}

std::uint64_t peer_field(Rank peer, Rank rank) {
  if (peer < 0) return peer == any_rank ? 1 : 0;
  return 2 + zigzag(peer - rank);
}

Rank peer_from(std::uint64_t field, Rank rank, Rank ranks) {
  if (field < 2) return field == 1 ? any_rank : no_rank;
  return static_cast<Rank>(below(undo_difference(field - 2, rank), ranks, "a call names an unknown rank"));
}

void encode_operation(const Operation& operation, Duration resolution, CodecState& state,
                      std::string& bytes) {
  using Field = OperationField;
  Fields<Field> fields{};
  fields[Field::action] = static_cast<std::uint64_t>(operation.action);
  fields[Field::peer] = peer_field(operation.peer, state.rank);
  fields[Field::bytes] = operation.bytes.count();
  fields[Field::tag] = zigzag(operation.tag);
  if (operation.request != no_request) {
    fields[Field::request] = 1 + difference(operation.request, state.previous_request);
    state.previous_request = operation.request;
  }
  fields[Field::flags] = operation.flags;
  if (operation.has(Flag::linked)) {
    fields[Field::sent_call] = difference(operation.sent.call, state.next_call);
    fields[Field::sent_start] = zigzag(to_ticks(state.previous_end - operation.sent.start, resolution));
  }
  fields[Field::communicator] = operation.communicator;
  fields[Field::collective] = static_cast<std::uint64_t>(operation.collective);
  fields[Field::element_size] = operation.element_size ^ 1U;
  fields[Field::file] = operation.file;
  fields[Field::offset] = operation.offset.count();
  put_fields<Field>(fields, bytes);
}

// Sets every member.
void decode_operation(FieldReader& fields, const Definitions& definitions, CodecState& state,
                      Operation& operation) {
  using Field = OperationField;
  fields.begin_record();
  const std::uint64_t action = fields.take(Field::action);
  operation.action = static_cast<Action>(std::min(action, static_cast<std::uint64_t>(Action::unknown)));
  operation.peer = peer_from(fields.take(Field::peer), state.rank, definitions.ranks);
  operation.bytes = Bytes{fields.take(Field::bytes)};
  operation.tag = static_cast<std::int32_t>(unzigzag(fields.take(Field::tag)));
  const std::uint64_t request = fields.take(Field::request);
  if (request != 0) state.previous_request = undo_difference(request - 1, state.previous_request);
  operation.request = request != 0 ? state.previous_request : no_request;
  operation.flags = static_cast<std::uint16_t>(fields.take(Field::flags));
  operation.collective = Collective::barrier;
  operation.communicator = world;
  operation.file = 0;
  operation.element_size = 1;
  operation.offset = {};
  operation.sent = {};
  if (!fields.has_any_from(Field::flags) && !operation.on_file()) return;

  const std::uint64_t sent_call = fields.take(Field::sent_call);
  const std::uint64_t sent_start = fields.take(Field::sent_start);
  if (operation.has(Flag::linked)) {
    if (operation.peer < 0) throw_damage("a message comes from no rank");
    operation.sent = {undo_difference(sent_call, state.next_call),
                      state.previous_end - signed_time(sent_start, definitions.resolution)};
  }
  if (!fields.has_any_from(Field::communicator) && !operation.on_file()) return;

  operation.communicator = below(fields.take(Field::communicator), definitions.communicators.size(),
                                 "a call names an unknown communicator");
  const std::uint64_t collective = fields.take(Field::collective);
  if (collective > UINT8_MAX || !is_known(static_cast<Collective>(collective)))
    operation.action = Action::unknown;
  if (operation.action != Action::unknown) operation.collective = static_cast<Collective>(collective);
  operation.element_size = static_cast<std::uint32_t>(fields.take(Field::element_size) ^ 1U);
  const std::uint64_t file = fields.take(Field::file);
  if (operation.on_file())
    operation.file = below(file, definitions.files.size(), "a call names an unknown file");
  operation.offset = Bytes{fields.take(Field::offset)};
  fields.skip_from(Field::size);
}

// The fields from core_wait to io_delay, which most calls lack.
void decode_rare_fields(FieldReader& fields, Duration resolution, Call& call) {
  using Field = CallField;
  constexpr std::uint64_t rare = mask_of(Field::io_delay + 1) - mask_of(Field::core_wait);
  if (!fields.has_any(rare)) {
    call.core_wait = call.sleep = call.inner_work = call.inner_delay = call.io_delay = {};
    call.count = 1;
    call.thread = 0;
    call.unmodelled = call.unfinished = false;
    return;
  }
  call.core_wait = time_span(fields.take(Field::core_wait), resolution);
  call.sleep = time_span(fields.take(Field::sleep), resolution);
  call.inner_work = time_span(fields.take(Field::inner_work), resolution);
  call.inner_delay = signed_time(fields.take(Field::inner_delay), resolution);
  call.count = fields.take(Field::count) ^ 1U;
  call.thread = static_cast<std::uint32_t>(fields.take(Field::thread));
  const std::uint64_t flags = fields.take(Field::flags);
  call.unmodelled = (flags & unmodelled_bit) != 0;
  call.unfinished = (flags & unfinished_bit) != 0;
  call.io_delay = signed_time(fields.take(Field::io_delay), resolution);
}

// The fields from parallel_work on, which only recordings have.
void decode_later_fields(FieldReader& fields, const Definitions& definitions, Call& call) {
  using Field = CallField;
  if (!fields.has_any_from(Field::parallel_work)) {
    call.parallel_work = call.memory_wait = {};
    call.traffic = call.footprint = {};
    call.path = call.profile = 0;
    return;
  }
  const Duration resolution = definitions.resolution;
  call.parallel_work = std::min(time_span(fields.take(Field::parallel_work), resolution), call.work);
  call.traffic = std::min(Bytes{fields.take(Field::traffic)}, max_bytes);
  call.footprint = Bytes{fields.take(Field::footprint)};
  call.memory_wait = time_span(fields.take(Field::memory_wait), resolution);
  call.path = place_in(definitions.frames, fields.take(Field::path), "a call names an unknown path");
  call.profile =
      place_in(definitions.profiles, fields.take(Field::profile), "a call names an unknown profile");
  fields.skip_from(Field::size);
}

}  // namespace

void encode(const Call& call, Duration resolution, CodecState& state, std::string& bytes) {
  using Field = CallField;
  const auto ticks = [&](Duration time) { return to_ticks(time, resolution); };
  const Duration gap = call.start - state.previous_end;
  Fields<Field> fields{};
  fields[Field::function] = call.function;
  fields[Field::operations] = call.operations.size();
  fields[Field::site] = call.site;
  fields[Field::gap] = zigzag(ticks(gap));
  fields[Field::duration] = ticks(call.duration);
  fields[Field::waited] = ticks(call.waited);
  fields[Field::unexplained_gap] = zigzag(ticks(gap - call.gap()));
  fields[Field::core_wait] = ticks(call.core_wait);
  fields[Field::sleep] = ticks(call.sleep);
  fields[Field::inner_work] = ticks(call.inner_work);
  fields[Field::inner_delay] = zigzag(ticks(call.inner_delay));
  fields[Field::count] = call.count ^ 1U;
  fields[Field::thread] = call.thread;
  fields[Field::flags] = (call.unmodelled ? unmodelled_bit : 0) | (call.unfinished ? unfinished_bit : 0);
  fields[Field::io_delay] = zigzag(ticks(call.io_delay));
  fields[Field::parallel_work] = ticks(call.parallel_work);
  fields[Field::traffic] = call.traffic.count();
  fields[Field::footprint] = call.footprint.count();
  fields[Field::memory_wait] = ticks(call.memory_wait);
  fields[Field::path] = call.path;
  fields[Field::profile] = call.profile;
  put_fields<Field>(fields, bytes);
  state.previous_end = call.end();
  for (const Operation& operation : call.operations) encode_operation(operation, resolution, state, bytes);
  ++state.next_call;
}

// Flattened, so that the place in the bytes stays in a register.
[[gnu::flatten]] void decode(std::string_view& unread, const Definitions& definitions, CodecState& state,
                             Call& call) {
  using Field = CallField;
  const Duration resolution = definitions.resolution;
  FieldReader fields(unread);
  fields.begin_record();
  call.function = below(fields.take(Field::function), definitions.functions.size(), "a call has no function");
  const std::uint64_t operations = fields.take(Field::operations);
  call.site = place_in(definitions.sites, fields.take(Field::site), "a call names an unknown site");
  const Duration gap = signed_time(fields.take(Field::gap), resolution);
  call.start = in_range(state.previous_end + gap);
  call.duration = time_span(fields.take(Field::duration), resolution);
  call.waited = time_span(fields.take(Field::waited), resolution);
  const Duration unexplained = signed_time(fields.take(Field::unexplained_gap), resolution);
  decode_rare_fields(fields, resolution, call);
  call.work = gap - unexplained - call.sleep - call.core_wait;
  if (in_range(call.work) < Duration::zero()) throw_damage("a call follows a negative amount of work");
  decode_later_fields(fields, definitions, call);
  state.previous_end = in_range(call.end());

  if (operations != call.operations.size()) {
    if (operations > fields.unread().size()) throw_damage("a number is cut short");
    call.operations.reserve(operations);
    call.operations.resize(operations);
  }
  for (Operation& operation : call.operations) {
    decode_operation(fields, definitions, state, operation);
    if (operation.action == Action::unknown) call.unmodelled = true;
  }
  ++state.next_call;
  unread = fields.unread();
}

}  // namespace foresim::trace
