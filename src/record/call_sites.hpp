// Where in the program a call was made. A site is a function and a return address; the merge turns the
// address into a name and a line.
//
// A call that comes through a language's runtime (MPI's Fortran bindings, libgfortran, libstdc++, stdio)
// belongs to the code that called the runtime. Unwinding to find that takes microseconds, so on x86-64 the
// size of each runtime frame is remembered, and later calls step over it. A call from Python belongs to the
// line of the script.
#pragma once

#include <deque>
#include <optional>
#include <vector>

#include "record/part_writer.hpp"
#include "record/stacks/stacks.hpp"
#include "trace/definitions.hpp"

namespace foresim::record {

// Its address is its identity.
struct Function {
  const char* name;
  trace::Kind kind;
  bool may_wait = false;  // for another rank
};

struct Caller {
  const void* address;  // that the wrapper returns to
  const void* stack;    // the stack pointer once it has
};

#define FORESIM_CALLER (::foresim::record::Caller{__builtin_return_address(0), __builtin_dwarf_cfa()})

using Word = std::uintptr_t;
using Arguments = std::array<Word, 13>;

// In registers. Comparing the arrays would store them and call memcmp, at ten times the cost.
template <typename Number, std::size_t size>
[[gnu::always_inline]] inline bool differ(const std::array<Number, size>& first,
                                          const std::array<Number, size>& second) {
  Number difference = 0;
#pragma GCC unroll 16
  for (std::size_t place = 0; place < size; ++place) difference |= first[place] ^ second[place];
  return difference != 0;
}

// A call whose arguments alone decide its operations, for as long as no handle is freed.
struct Repeatable {
  Arguments arguments{};
  std::optional<trace::CommunicatorId> receives_on;
};

// What the sampler keeps about the stretches of work that begin at a site.
struct StretchSite {
  Nanoseconds work = 0;
  Nanoseconds last_work = 0;
  std::uint64_t visits = 0;
  std::uint64_t next_turn = 0;  // a visit
  std::uint64_t name = 0;       // the same in every rank
  bool is_scheduled = false;
  bool is_counted = false;
};

struct CallSite {
  const Function* function = nullptr;
  std::uintptr_t address = 0;
  bool in_object = false;  // and not in code that the program has generated
  bool unloaded = false;
  std::uint32_t number = 0;
  bool in_runtime = false;
  bool in_interpreter = false;    // which is a runtime
  std::uint32_t frame_bytes = 0;  // of a runtime's frame; 0 if not known
  bool frame_varies = false;
  std::vector<Fields> entering;
  std::vector<Fields> leaving;
  Repeatable last;                  // the call that `entering` describes
  std::uint64_t last_epoch = 0;     // 0 if that cannot be repeated
  const KnownPath* path = nullptr;  // of its last call
  std::uint32_t frame = 0;          // that the part has for it
  StretchSite stretches;
};

class CallSites {
 public:
  CallSites(PartWriter& part, Stacks& stacks) : part_(part), stacks_(stacks), table_(256) {}

  // A new site is written to the part.
  CallSite& find(const Function& function, Caller caller) {
    CallSite* site = slot(function, reinterpret_cast<std::uintptr_t>(caller.address));
    return site != nullptr && !site->in_runtime ? *site : find_beyond_runtime(function, caller);
  }

  void forget_unloaded();
  void forget_all();
  void forget_paths();

 private:
  void rebuild_table(std::size_t size);

  CallSite*& slot(const Function& function, std::uintptr_t address) {
    std::size_t place = (address ^ reinterpret_cast<std::uintptr_t>(&function)) * 0x9E3779B97F4A7C15U >> 32U;
    for (;; ++place) {
      CallSite*& site = table_[place & (table_.size() - 1)];
      if (site == nullptr || (site->address == address && site->function == &function)) return site;
    }
  }

  CallSite& find_beyond_runtime(const Function& function, Caller caller);
  CallSite& unwind(const Function& function, Caller caller);
  CallSite& intern(const Function& function, std::uintptr_t address);
  CallSite& in_script(const Function& function);
  CallSite& add(const CallSite& site);
  void put(CallSite& site, PartPlace place);

  PartWriter& part_;
  Stacks& stacks_;
  std::vector<CallSite*> table_;  // open addressing, at most half full
  std::deque<CallSite> sites_;
  std::uint32_t written_ = 0;
};

}  // namespace foresim::record
