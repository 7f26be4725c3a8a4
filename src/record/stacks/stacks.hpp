// Where in the program its threads are: the path that leads to each call, and samples of the computing
// between calls. Both are written to the part as frames of one call tree.
//
// Walking a stack takes microseconds, so a path is remembered with the words of the stack that hold its
// return addresses. A later call with the same stack pointer only has to find those unchanged.
//
// A program may write to a file in a signal handler of its own, so the tables take no memory from malloc.
#pragma once

#include <memory>
#include <memory_resource>
#include <unordered_map>

#include "record/part_writer.hpp"
#include "record/stacks/sample_buffer.hpp"
#include "record/stacks/stack_walk.hpp"

namespace foresim::record {

// What a thread needs to have its stack walked.
struct ThreadStack {
  StackBounds bounds;
  std::array<Place, most_native_frames + most_script_frames> places;  // a signal may come on a small stack
};

struct KnownPath {
  struct Return {
    const std::uintptr_t* slot;
    std::uintptr_t address;
  };

  // From the inside out, since each frame that is the same vouches for the next one's slot.
  [[gnu::always_inline]] bool is_present(const void* stack_pointer) const {
    return stack == stack_pointer &&
           std::ranges::all_of(returns, [](Return each) { return *each.slot == each.address; });
  }

  const void* stack = nullptr;
  std::span<const Return> returns;
  std::uint32_t frame = 0;
  // An interpreter's frames are the same for any script, so they give way to its lines, which are read anew.
  bool ends_in_interpreter = false;
  std::span<const Place> places;  // up to the interpreter
  KnownPath* next = nullptr;      // with the same stack pointer, and used less lately
};

class Stacks {
 public:
  explicit Stacks(PartWriter& part) : part_(part) {}

  // Until then there are no paths and no samples.
  void start();
  bool is_started() const { return is_started_.load(std::memory_order_acquire); }
  // `change` may unload libraries. Those that have been loaded are noticed too.
  template <typename Change>
  void change_libraries(Change change) {
    const bool has_map = is_started();
    if (has_map) code_.begin_change();
    change();
    if (has_map) end_change();
  }

  // In a signal handler.
  void take_sample(std::uint32_t thread, ThreadStack& stack, const ucontext_t& context);

  // The rest is called under the recorder's lock.
  bool has_samples() const { return samples_ != nullptr && samples_->has_any(); }
  // Writes those of one thread, or of all, and forgets the others.
  void put_samples(std::optional<std::uint32_t> of_thread);
  void drop_samples();

  // Of the call whose wrapper returns with that stack pointer. Null if it cannot be told now.
  const KnownPath* find_path(ThreadStack& stack, const void* stack_pointer);
  // One more than the number of its innermost frame, or 0.
  std::uint32_t frame_of(const KnownPath& path, ThreadStack& stack);
  bool is_full() const { return returns_kept_ > most_returns_kept; }
  // Those that were found are no longer valid.
  void forget_paths();

  bool has_interpreter();
  bool is_in_interpreter(std::uintptr_t address);
  // The innermost line of a script that the calling thread is in.
  Place script_place();
  const ScriptLine& script_line(Place place) const { return python_.line(place); }

  // As the part numbers it, which may take a record first.
  PartPlace define(Place place);
  PartPlace define(const char* binary, std::uint64_t offset);

 private:
  static constexpr std::size_t most_returns_kept = 1U << 17U;

  class Pages final : public std::pmr::memory_resource {
    void* do_allocate(std::size_t bytes, std::size_t alignment) override;
    void do_deallocate(void* start, std::size_t bytes, std::size_t alignment) override;
    bool do_is_equal(const memory_resource& other) const noexcept override { return this == &other; }
  };

  struct FrameKey {
    std::uint32_t caller;
    Place place;

    bool operator==(const FrameKey&) const = default;
    std::size_t operator()(const FrameKey& key) const {
      return key.place.word() * 0x9E3779B97F4A7C15U + key.caller;
    }
  };

  void end_change();
  KnownPath* walk_path(ThreadStack& stack, const void* stack_pointer);
  std::size_t read_script(std::span<Place> places);
  std::uint32_t frame_of(std::span<const Place> stack);

  PartWriter& part_;
  CodeMap code_;
  PythonFrames python_;
  std::unique_ptr<SampleBuffer> samples_;
  pthread_t first_thread_ = pthread_self();

  std::atomic<bool> is_started_ = false;

  Pages pages_;
  std::pmr::monotonic_buffer_resource path_memory_{&pages_};
  std::optional<std::pmr::unordered_map<const void*, KnownPath*>> paths_{&path_memory_};  // by stack pointer
  std::size_t returns_kept_ = 0;
  std::array<KnownPath::Return, most_native_frames> returns_{};

  std::pmr::monotonic_buffer_resource memory_{&pages_};
  std::pmr::unordered_map<FrameKey, std::uint32_t, FrameKey> frames_{&memory_};
  std::pmr::unordered_map<std::string_view, std::uint32_t> binaries_{&memory_};  // by the loader's path
  std::pmr::unordered_map<std::uint64_t, std::uint32_t> script_lines_{&memory_};
  PathSpace path_space_{};
};

}  // namespace foresim::record
