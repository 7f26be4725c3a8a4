#include "record/stacks/stacks.hpp"

#include <sys/mman.h>

#include <algorithm>

namespace foresim::record {
namespace {

// A recursion that takes ever new ways would otherwise use memory without end.
constexpr std::size_t most_frames = 1U << 17U;
// More paths than this that differ only further out would take longer to try than a walk does.
constexpr std::size_t most_alike = 256;

template <typename Item>
std::span<const Item> copy_in(std::pmr::memory_resource& memory, std::span<const Item> items) {
  Item* copy = std::pmr::polymorphic_allocator<Item>(&memory).allocate(items.size());
  return {copy, std::uninitialized_copy(items.begin(), items.end(), copy)};
}

}  // namespace

void* Stacks::Pages::do_allocate(std::size_t bytes, std::size_t) {
  void* start = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (start == MAP_FAILED) throw std::bad_alloc();
  return start;
}

void Stacks::Pages::do_deallocate(void* start, std::size_t bytes, std::size_t) { munmap(start, bytes); }

void Stacks::start() {
  if (samples_ == nullptr) samples_ = std::make_unique<SampleBuffer>();
  code_.begin_change();
  is_started_ = true;
  end_change();
}

void Stacks::end_change() {
  code_.end_change();
  if (has_interpreter()) python_.make_room();
}

void Stacks::take_sample(std::uint32_t thread, ThreadStack& stack, const ucontext_t& context) {
  const CodeMap::View code(code_);
  if (!code.is_granted()) return;
  StackWalk walk(code, stack.bounds, Registers::interrupted(context));
  std::size_t count = 0;
  for (bool more = true; more && count < most_native_frames; more = walk.step()) {
    if (walk.code() != nullptr && walk.code()->is_interpreter) break;
    stack.places[count++] = walk.place();
  }
  if (const Interpreter* interpreter = code.interpreter()) {
    count += python_.read(*interpreter, PythonFrames::Moment::sample,
                          std::span(stack.places).subspan(count).first(most_script_frames));
  }
  if (count == 0) stack.places[count++] = walk.place();
  samples_->add(thread, std::span(stack.places).first(count));
}

// The innermost place is seldom the same twice, so it is no frame of the part's.
void Stacks::put_samples(std::optional<std::uint32_t> of_thread) {
  samples_->drain([&](std::uint32_t thread, std::span<const Place> stack) {
    if (of_thread && thread != *of_thread) return;
    const std::uint32_t caller = frame_of(stack.subspan(1));
    const PartPlace place = define(stack.front());
    part_.put(Record::sample);
    part_.put(caller);
    part_.put(place);
  });
}

void Stacks::drop_samples() {
  samples_->drain([](std::uint32_t, std::span<const Place>) {});
}

const KnownPath* Stacks::find_path(ThreadStack& stack, const void* stack_pointer) {
  KnownPath*& latest = (*paths_)[stack_pointer];
  KnownPath** link = &latest;
  for (std::size_t tried = 0; *link != nullptr && !(*link)->is_present(stack_pointer);
       link = &(*link)->next) {
    if (++tried == most_alike) (*link)->next = nullptr;
  }
  KnownPath* found = *link;
  if (found != nullptr) {
    *link = found->next;
  } else {
    found = walk_path(stack, stack_pointer);
  }
  if (found != nullptr) found->next = std::exchange(latest, found);
  return found;
}

[[gnu::noinline]] KnownPath* Stacks::walk_path(ThreadStack& stack, const void* stack_pointer) {
  const KeepErrno keep;
  KnownPath path{.stack = stack_pointer};
  std::size_t count = 0;
  {
    const CodeMap::View code(code_);
    if (!code.is_granted()) return nullptr;
    StackWalk walk(code, stack.bounds, Registers::here());
    while (!path.ends_in_interpreter && count < most_native_frames && walk.step()) {
      if (walk.registers().stack_pointer < reinterpret_cast<std::uintptr_t>(stack_pointer)) continue;
      returns_[count] = {walk.return_slot(), walk.registers().address};
      stack.places[count++] = walk.place();
      path.ends_in_interpreter = walk.code()->is_interpreter;
    }
  }
  path.returns = copy_in<KnownPath::Return>(path_memory_, std::span(returns_).first(count));
  if (path.ends_in_interpreter) {
    path.places = copy_in<Place>(path_memory_, std::span(stack.places).first(count - 1));
  } else {
    path.frame = frame_of(std::span(stack.places).first(count));
  }
  returns_kept_ += count + 8;
  return std::pmr::polymorphic_allocator(&path_memory_).new_object<KnownPath>(path);
}

void Stacks::forget_paths() {
  paths_.reset();
  path_memory_.release();
  paths_.emplace(&path_memory_);
  returns_kept_ = 0;
}

std::uint32_t Stacks::frame_of(const KnownPath& path, ThreadStack& stack) {
  if (!path.ends_in_interpreter) return path.frame;
  std::ranges::copy(path.places, stack.places.begin());
  const std::size_t native = path.places.size();
  const std::size_t lines = read_script(std::span(stack.places).subspan(native, most_script_frames));
  return frame_of(std::span(stack.places).first(native + lines));
}

std::size_t Stacks::read_script(std::span<Place> places) {
  using enum PythonFrames::Moment;
  const CodeMap::View code(code_);
  if (!code.is_granted() || code.interpreter() == nullptr) return 0;
  const bool is_first = pthread_equal(pthread_self(), first_thread_) != 0;
  return python_.read(*code.interpreter(), is_first ? call_of_first_thread : call, places);
}

bool Stacks::has_interpreter() {
  const CodeMap::View code(code_);
  return code.is_granted() && code.interpreter() != nullptr;
}

bool Stacks::is_in_interpreter(std::uintptr_t address) {
  const CodeMap::View code(code_);
  const Code* found = code.is_granted() && code.interpreter() != nullptr ? code.find(address) : nullptr;
  if (found == nullptr) return false;
  const std::string& path = code_.path_of(found->binary);
  return found->is_interpreter || path.find("/mpi4py/") != std::string::npos ||
         path.find("/libffi.") != std::string::npos;
}

Place Stacks::script_place() {
  Place innermost;
  read_script({&innermost, 1});
  return innermost;
}

std::uint32_t Stacks::frame_of(std::span<const Place> stack) {
  std::uint32_t frame = 0;
  for (; !stack.empty(); stack = stack.first(stack.size() - 1)) {
    const FrameKey key{frame, stack.back()};
    auto known = frames_.find(key);
    if (known == frames_.end()) {
      if (frames_.size() == most_frames) return 0;
      const PartPlace defined = define(key.place);
      part_.put(Record::frame);
      part_.put(frame);
      part_.put(defined);
      known = frames_.emplace(key, frames_.size() + 1).first;
    }
    frame = known->second;
  }
  return frame;
}

PartPlace Stacks::define(Place place) {
  if (!place.is_known()) return {};
  if (place.is_in_script()) {
    const auto [known, added] = script_lines_.try_emplace(place.offset(), script_lines_.size());
    if (added) {
      const ScriptLine& line = python_.line(place);
      part_.put(Record::script_line);
      part_.put(line.function);
      part_.put(line.file);
      part_.put(line.line);
    }
    return {PartPlace::script, known->second};
  }
  return define(code_.path_of(place.binary()).c_str(), place.offset());
}

PartPlace Stacks::define(const char* binary, std::uint64_t offset) {
  auto known = binaries_.find(binary);
  if (known == binaries_.end()) {
    const std::span kept = copy_in<char>(memory_, std::string_view(binary));
    known = binaries_.emplace(std::string_view(kept.data(), kept.size()), binaries_.size()).first;
    part_.put(Record::binary);
    part_.put(absolute_path_of(binary, path_space_));
  }
  return {PartPlace::first_binary + known->second, offset};
}

}  // namespace foresim::record
