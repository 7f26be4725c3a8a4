// The lines of Python that a thread is in, from CPython's own structures. Its interface to them would need
// the global lock, which mpi4py gives up around a call and a signal handler cannot take.
//
// A thread's frames change only when it runs, so in its own calls they are whole. A sample may meet them
// half made, and has the kernel do its reading, which fails where a load would crash.
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string_view>

#include "record/loaded_object.hpp"
#include "record/stacks/place.hpp"
#include "record/system.hpp"

namespace foresim::record {

struct PythonLayout;

struct Interpreter {
  // Nothing unless the object is CPython, in a version and a build whose layout is known.
  static std::optional<Interpreter> in(const LoadedObject& object);

  const PythonLayout* layout;
  int (*is_initialised)();
  std::uintptr_t (*thread_state)();
  int (*line_at)(std::uintptr_t code, int offset);
  std::uintptr_t code_type;
};

struct ScriptLine {
  std::string_view function;
  std::string_view file;
  std::uint32_t line = 0;
};

class PythonFrames {
 public:
  // The first thread outlives the interpreter. Another's frames may be freed while it is in a call.
  enum class Moment : std::uint8_t { call_of_first_thread, call, sample };

  // Not in a signal handler. Without it, no frames are found.
  void make_room();

  // Of the calling thread, the innermost first. Returns how many.
  std::size_t read(const Interpreter& interpreter, Moment moment, std::span<Place> places);
  const ScriptLine& line(Place place) const { return tables_->lines[place.offset()].text; }

 private:
  static constexpr std::size_t most_lines = 1U << 14U;

  // A code object's address may be used again.
  struct Key {
    std::uintptr_t code = 0;
    std::uintptr_t name = 0;
    std::uintptr_t file = 0;
    std::int32_t first_line = 0;
    std::int32_t offset = 0;

    bool operator==(const Key&) const = default;
  };

  struct Line {
    Key key;
    ScriptLine text;
  };

  struct Tables {
    std::array<std::uint16_t, 2 * most_lines> index;  // one more than a line's number
    std::array<Line, most_lines> lines;
    std::array<char, 128 * most_lines> letters;
  };

  std::optional<Place> place_of(const Interpreter& interpreter, const Key& key);
  std::optional<std::string_view> copy_text(const PythonLayout& layout, std::uintptr_t object);

  SpinLock lock_;
  Tables* tables_ = nullptr;
  std::size_t lines_ = 0;
  std::size_t letters_ = 0;
  bool has_matched_layout_ = false;
};

}  // namespace foresim::record
