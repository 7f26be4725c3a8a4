// Decodes a part into the moments at which its threads entered and left calls. Sites, files, communicators
// and peers come out in the trace's numbers; times and requests are still the part's own.
#pragma once

#include "collect/catalogue.hpp"
#include "collect/part.hpp"

namespace foresim::collect {

struct Event {
  // A call is suspended while a callback of the program's runs inside it.
  enum class Step : std::uint8_t { enter, leave, suspend, resume };

  Step step = Step::leave;
  std::uint32_t thread = 0;
  Nanoseconds time = 0;
  Numbering::Site site{};
  std::vector<trace::Operation> operations;
  std::vector<std::uint32_t> samples;  // frames, of the work since the last event
  std::uint32_t path = 0;              // entering

  // Entering or resuming: of the gap before it.
  Nanoseconds core_wait = 0;
  Nanoseconds sleep = 0;
  Nanoseconds parallel_work = 0;
  Nanoseconds probe = 0;
  Nanoseconds memory_probe = 0;
  std::uint64_t touched = 0;
  std::uint64_t missed = 0;
  std::optional<record::Sweep> sweep;

  std::uint8_t conditions = 0;  // of the gap, or of the call that is left
  std::uint64_t footprint = 0;

  // Leaving.
  Nanoseconds work_of_others = 0;
  std::uint64_t polls = 0;
  Nanoseconds work_between_polls = 0;
  bool failed = false;
  bool unmodelled = false;

  // Suspending.
  record::CallbackKind callback = record::CallbackKind::ordinary;
};

class EventReader {
 public:
  // The first reader of a part fills its `numbering`.
  EventReader(const Part& part, Catalogue& catalogue, Numbering& numbering);

  // False at the end. Throws trace::Damage.
  bool next(Event& event);

 private:
  struct SiteMemory {
    std::vector<record::Fields> entering;
    std::vector<record::Fields> leaving;
    std::uint32_t path = 0;
  };

  bool at_end();
  std::uint8_t take_byte();
  std::uint64_t take_number();
  std::uint64_t take_below(std::uint64_t limit, const char* what);
  Nanoseconds take_time();
  std::string take_text();
  std::vector<trace::Rank> take_group();
  std::vector<trace::Dimension> take_grid();
  CodePlace take_place();
  PathEnd take_frame();

  void read_site();
  void read_file();
  void read_binary();
  void read_script_line();
  void read_frame();
  void read_sample(Event& event);
  void read_sweep(Event& event);
  void read_communicator();
  void read_entry(std::uint64_t head, Event& event);
  void read_exit(record::Record kind, Event& event);
  void read_suspension(Event& event);
  void read_resumption(Event& event);
  void read_operations(bool changed, std::vector<record::Fields>& last, Event& event);
  void add_operation(const record::Fields& fields, Event& event);
  void finish(Event& event, std::size_t site);

  Catalogue& catalogue_;
  Numbering& numbering_;
  std::string_view bytes_;
  std::string_view later_bytes_;

  Nanoseconds loaded_;
  Nanoseconds time_;
  std::uint32_t thread_ = 0;
  trace::RequestId latest_request_ = 0;
  std::vector<SiteMemory> sites_;
  std::size_t files_ = 0;
  std::size_t binaries_ = 0;
  std::size_t script_lines_ = 0;
  std::size_t frames_ = 1;
  std::optional<std::uint32_t> next_path_;
  std::size_t communicators_ = 1;
  absl::flat_hash_map<std::uint32_t, std::size_t> open_sites_;  // by thread
  absl::flat_hash_map<std::uint32_t, std::vector<std::size_t>> suspended_sites_;
};

}  // namespace foresim::collect
