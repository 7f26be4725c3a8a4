#include "web/call_table.hpp"

#include "web/page_json.hpp"
#include "web/query/walk.hpp"
#include "web/request_book.hpp"

namespace foresim::web {
namespace {

class Packer {
 public:
  Packer(const IndexedRun& run, std::size_t max_bytes)
      : run_(run), walk_(run), definitions_(run.definitions()), max_bytes_(max_bytes) {}

  std::optional<CallTable> pack() && {
    put_definitions();
    for (trace::Rank rank = 0; rank < definitions_.ranks && !full(); ++rank) put_rank(rank);
    if (full()) return std::nullopt;
    return std::move(table_);
  }

 private:
  bool full() const { return table_.bytes.size() > max_bytes_; }

  void put(std::uint64_t number) {
    for (; number >= 0x80; number >>= 7U) table_.bytes += static_cast<char>(number | 0x80U);
    table_.bytes += static_cast<char>(number);
  }

  // The sign stands apart because the page reads into doubles, where a large number loses its lowest bit.
  void put_signed(std::int64_t number) {
    put(number < 0 ? 1 : 0);
    put(number < 0 ? -static_cast<std::uint64_t>(number) : static_cast<std::uint64_t>(number));
  }

  void put_text(std::string_view text) {
    if (full()) return;
    put(text.size());
    table_.bytes += text;
  }

  void put_texts(const std::vector<std::string>& texts) {
    put(texts.size());
    for (const std::string& text : texts) put_text(text);
  }

  void put_definitions() {
    put(definitions_.resolution.count());
    put(definitions_.functions.size());
    for (const trace::Function& function : definitions_.functions) {
      put_text(function.name);
      put(static_cast<std::uint64_t>(activity_of(function.kind)));
      put(function.kind == trace::Kind::init ? 1 : 0);
    }
    put(definitions_.sites.size());
    for (const trace::Site& site : definitions_.sites) {
      put_text(site.function);
      put_text(site.file);
      put(site.line);
    }
    put_texts(definitions_.files);
    put(run_.main_functions().size());
    for (const MainFunction& function : run_.main_functions()) {
      put_text(function.name);
      put(function.percent);
    }
  }

  // Numbers that may be absent are stored one higher, and a 0 in place of a function ends the rank.
  void put_rank(trace::Rank rank) {
    put_text(host_of(definitions_, rank));
    const StretchRange stretches = run_.of_rank(rank);
    const Duration begin = stretches.empty() ? Duration{} : run_.place(stretches.first).begin;
    put_signed((begin - run_.trace().summary().start) / definitions_.resolution);
    if (!stretches.empty()) {
      RequestBook requests;
      for (walk_.open(stretches.first); !full() && walk_.next_of_rank();) put_call(requests);
    }
    put(0);
  }

  void put_call(RequestBook& requests) {
    const trace::Call& call = walk_.call();
    ++table_.calls;
    put(call.function + 1);
    put(call.site);
    put(call.profile);
    put(call.count);
    put((call.unmodelled ? 1U : 0U) | (call.unfinished ? 2U : 0U));
    for (const Piece& piece : walk_.pieces()) put(piece.length / definitions_.resolution);
    put(call.operations.size());
    for (const trace::Operation& operation : call.operations)
      put_operation(requests.show(operation, walk_.id().index));
  }

  void put_operation(const ShownOperation& shown) {
    const trace::Operation& operation = shown.operation;
    ++table_.operations;
    put(static_cast<std::uint64_t>(operation.action));
    put(operation.flags);
    put(operation.peer - trace::no_rank);
    put(operation.bytes.count());
    if (operation.on_file()) {
      put(operation.file);
      put(operation.offset.count());
    } else {
      put(static_cast<std::uint32_t>(operation.tag));
      put(receives_a_message(operation) ? operation.sent.call + 1 : 0);
    }
    put(shown.start ? walk_.id().index - shown.start->call + 1 : 0);
    if (shown.start) put(static_cast<std::uint64_t>(shown.start->action));
  }

  const IndexedRun& run_;
  Walk walk_;
  const trace::Definitions& definitions_;
  std::size_t max_bytes_;
  CallTable table_;
};

}  // namespace

std::optional<CallTable> pack_calls(const IndexedRun& run, std::size_t max_bytes) {
  // A call never takes a quarter of the room here that it takes in the trace.
  if (run.unpacked_bytes() / 4 > max_bytes) return std::nullopt;
  return Packer(run, max_bytes).pack();
}

}  // namespace foresim::web
