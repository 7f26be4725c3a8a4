#include "record/call_sites.hpp"

#include <unwind.h>

#include <algorithm>

#include "record/loaded_object.hpp"
#include "record/mpi_library.hpp"
#include "record/runtimes.hpp"

namespace foresim::record {
namespace {

#ifdef __x86_64__
constexpr std::uintptr_t largest_remembered_frame = 2048;
#else
constexpr std::uintptr_t largest_remembered_frame = 0;  // return addresses have no fixed place
#endif

struct Frames {
  struct Frame {
    std::uintptr_t address;
    std::uintptr_t stack;
  };

  std::uintptr_t innermost_stack = 0;
  std::array<Frame, 16> list{};
  std::size_t count = 0;
};

Frames frames_from(Caller caller) {
  Frames found{.innermost_stack = reinterpret_cast<std::uintptr_t>(caller.stack)};
  _Unwind_Backtrace(
      [](_Unwind_Context* context, void* data) {
        auto& frames = *static_cast<Frames*>(data);
        const std::uintptr_t stack = _Unwind_GetCFA(context);
        if (stack >= frames.innermost_stack) frames.list[frames.count++] = {_Unwind_GetIP(context), stack};
        return frames.count < frames.list.size() ? _URC_NO_REASON : _URC_END_OF_STACK;
      },
      &found);
  return found;
}

}  // namespace

CallSite& CallSites::find_beyond_runtime(const Function& function, Caller caller) {
  CallSite* site = &intern(function, reinterpret_cast<std::uintptr_t>(caller.address));
  const auto* stack = static_cast<const std::uintptr_t*>(caller.stack);
  while (site != nullptr && site->in_runtime) {
    if (site->in_interpreter) return in_script(function);
    if (site->frame_bytes == 0 || site->frame_varies) return unwind(function, caller);
    stack += site->frame_bytes / sizeof(*stack);
    site = slot(function, stack[-1]);
  }
  return site != nullptr ? *site : unwind(function, caller);
}

CallSite& CallSites::unwind(const Function& function, Caller caller) {
  const Frames frames = frames_from(caller);
  for (std::size_t depth = 0; depth < frames.count; ++depth) {
    CallSite& site = intern(function, frames.list[depth].address);
    if (!site.in_runtime) return site;
    if (site.in_interpreter) return in_script(function);
    if (depth + 1 == frames.count) break;
    const std::uintptr_t bytes = frames.list[depth + 1].stack - frames.list[depth].stack;
    if (bytes > largest_remembered_frame || (site.frame_bytes != 0 && site.frame_bytes != bytes))
      site.frame_varies = true;
    site.frame_bytes = static_cast<std::uint32_t>(bytes);
  }
  return intern(function, 0);
}

// They stay in memory, since a call may still be open at one.
void CallSites::forget_unloaded() {
  bool any = false;
  for (CallSite* site : table_) {
    if (site != nullptr && site->in_object && !LoadedObject::at(site->address)) any = site->unloaded = true;
  }
  if (any) rebuild_table(table_.size());
}

void CallSites::forget_all() {
  for (CallSite& site : sites_) site.unloaded = true;
  rebuild_table(table_.size());
}

void CallSites::forget_paths() {
  for (CallSite& site : sites_) site.path = nullptr;
}

void CallSites::rebuild_table(std::size_t size) {
  table_.assign(size, nullptr);
  for (CallSite& site : sites_) {
    if (!site.unloaded) slot(*site.function, site.address) = &site;
  }
}

CallSite& CallSites::intern(const Function& function, std::uintptr_t address) {
  if (CallSite* known = slot(function, address)) return *known;
  const std::optional<LoadedObject> object = LoadedObject::at(address);
  const bool in_interpreter = stacks_.is_in_interpreter(address);
  CallSite& site =
      add({.function = &function,
           .address = address,
           .in_object = object.has_value(),
           .in_runtime = in_interpreter ||
                         (object && (passes_calls_on(object->file_name()) || is_in_mpi_layer(address))),
           .in_interpreter = in_interpreter});
  if (site.in_runtime) return site;
  site.stretches.name = address - (object ? object->load_bias() : 0);
  put(site, object ? stacks_.define(object->path(), site.stretches.name) : PartPlace{.offset = address});
  return site;
}

CallSite& CallSites::in_script(const Function& function) {
  const Place place = stacks_.script_place();
  if (!place.is_known()) return intern(function, 0);
  if (CallSite* known = slot(function, place.word())) return *known;
  CallSite& site = add({.function = &function, .address = place.word()});
  const ScriptLine& line = stacks_.script_line(place);
  site.stretches.name = std::hash<std::string_view>{}(line.file) + line.line;
  put(site, stacks_.define(place));
  return site;
}

CallSite& CallSites::add(const CallSite& site) {
  if (2 * sites_.size() >= table_.size()) rebuild_table(2 * table_.size());
  return *(slot(*site.function, site.address) = &sites_.emplace_back(site));
}

void CallSites::put(CallSite& site, PartPlace place) {
  site.number = written_++;
  part_.put(Record::site);
  part_.put(site.function->name);
  part_.put(static_cast<std::uint64_t>(site.function->kind));
  part_.put(site.function->may_wait ? 1U : 0U);
  part_.put(place);
}

}  // namespace foresim::record
