#include "record/stacks/python_frames.hpp"

#include <sys/mman.h>
#include <sys/uio.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <mutex>

namespace foresim::record {

// Offsets in bytes, from each release's headers.
struct PythonLayout {
  std::string_view version;
  // In PyThreadState, and then in the _PyCFrame that this points to, if there is one.
  std::size_t thread_frame;
  std::optional<std::size_t> inner_frame;
  // In a frame. Its instruction is a count of so many bytes, or a pointer if that is 0.
  std::size_t previous, code, instruction;
  std::int32_t instruction_unit;
  std::size_t owner;  // 0 if all frames are Python's own
  // In PyCodeObject.
  std::size_t file, name, first_line, instructions;
  // Where the letters of a compact string begin.
  std::size_t ascii, wide;
};

namespace {

constexpr std::array<PythonLayout, 6> python_layouts{{
    {"3.9.", 24, std::nullopt, 24, 32, 104, 1, 0, 104, 112, 40, 0, 48, 72},
    {"3.10.", 24, std::nullopt, 24, 32, 96, 2, 0, 104, 112, 40, 0, 48, 72},
    {"3.11.", 56, 8, 48, 32, 56, 0, 0, 112, 128, 72, 184, 48, 72},
    {"3.12.", 56, 0, 8, 0, 56, 0, 70, 112, 128, 68, 192, 40, 56},
    {"3.13.", 72, std::nullopt, 8, 0, 56, 0, 70, 112, 128, 68, 200, 40, 56},
    {"3.14.", 72, std::nullopt, 8, 0, 56, 0, 74, 112, 128, 68, 208, 40, 56},
}};
constexpr std::uint8_t first_owner_in_c = 3;
constexpr std::uintptr_t tag_of_a_reference = 1;
constexpr std::size_t object_type = 8;
constexpr std::size_t object_size = 16;
constexpr std::size_t string_state = 32;
constexpr std::size_t longest_text = 1024;

bool copy_safely(std::uintptr_t address, void* to, std::size_t size) {
  const iovec local{to, size};
  const iovec remote{std::bit_cast<void*>(address), size};
  return syscall(SYS_process_vm_readv, getpid(), &local, 1, &remote, 1, 0) == static_cast<long>(size);
}

// The start of one of the interpreter's structures.
class PythonObject {
 public:
  bool load(std::uintptr_t address, std::size_t size, bool is_trusted) {
    bytes_ = is_trusted ? std::bit_cast<const char*>(address) : copy_.data();
    return address != 0 && (is_trusted || copy_safely(address, copy_.data(), size));
  }

  template <typename Value = std::uintptr_t>
  Value at(std::size_t offset) const {
    Value value;
    std::memcpy(&value, bytes_ + offset, sizeof value);
    return value;
  }

 private:
  const char* bytes_ = nullptr;
  std::array<char, 136> copy_;
};

std::uintptr_t innermost_frame(const Interpreter& interpreter, bool is_trusted) {
  if (interpreter.is_initialised() == 0) return 0;
  const auto follow = [&](std::uintptr_t pointer, std::size_t offset) {
    PythonObject object;
    return pointer != 0 && object.load(pointer + offset, sizeof pointer, is_trusted) ? object.at(0) : 0;
  };
  const PythonLayout& layout = *interpreter.layout;
  const std::uintptr_t frame = follow(interpreter.thread_state(), layout.thread_frame);
  return layout.inner_frame ? follow(frame, *layout.inner_frame) : frame;
}

// The allocator puts a pointer, or nothing, where a freed object had its count of references.
bool is_live_code(const PythonObject& code, const Interpreter& interpreter) {
  return code.at(object_type) == interpreter.code_type && code.at<std::uint32_t>(0) != 0 &&
         code.at<std::uint16_t>(4) == 0;
}

// Negative if the frame has not begun.
std::int32_t offset_in_code(const PythonLayout& layout, const PythonObject& frame, const PythonObject& code,
                            std::uintptr_t address) {
  if (layout.instruction_unit != 0)
    return std::clamp(frame.at<std::int32_t>(layout.instruction), -1, 1 << 29) * layout.instruction_unit;
  const std::uintptr_t offset = frame.at(layout.instruction) - address - layout.instructions;
  return offset / 2 < code.at(object_size) ? static_cast<std::int32_t>(offset) : -1;
}

char* put_utf8(std::uint32_t letter, char* out) {
  // Python keeps a byte of a path that is no UTF-8 as half a surrogate pair.
  if (letter < 0x80 || (letter >= 0xdc80 && letter <= 0xdcff)) {
    *out = static_cast<char>(letter);
    return out + 1;
  }
  const unsigned more = letter < 0x800 ? 1 : letter < 0x10000 ? 2 : 3;
  *out++ = static_cast<char>(0xff80U >> more | letter >> (6 * more));
  for (unsigned left = more; left > 0; --left)
    *out++ = static_cast<char>(0x80U | (letter >> (6 * (left - 1)) & 0x3fU));
  return out;
}

}  // namespace

std::optional<Interpreter> Interpreter::in(const LoadedObject& object) {
  const auto version = std::bit_cast<const char* (*)()>(object.address_of("Py_GetVersion"));
  // Builds without the global lock, and those that list all objects, have longer headers.
  if (version == nullptr || object.defines("_Py_DecRefShared") || object.defines("PyModule_Create2TraceRefs"))
    return std::nullopt;
  // A program that has the interpreter linked into it is more than an interpreter.
  PathSpace space;
  const std::string_view path = absolute_path_of(object.path(), space);
  const std::string_view file = path.substr(path.rfind('/') + 1);
  const auto* layout = std::ranges::find_if(python_layouts, [&](const PythonLayout& each) {
    return std::string_view(version()).starts_with(each.version);
  });
  if (layout == python_layouts.end() || !(file.starts_with("python") || file.starts_with("libpython")))
    return std::nullopt;
  const Interpreter found{
      layout, std::bit_cast<int (*)()>(object.address_of("Py_IsInitialized")),
      std::bit_cast<std::uintptr_t (*)()>(object.address_of("PyGILState_GetThisThreadState")),
      std::bit_cast<int (*)(std::uintptr_t, int)>(object.address_of("PyCode_Addr2Line")),
      object.address_of("PyCode_Type")};
  if (found.is_initialised == nullptr || found.thread_state == nullptr || found.line_at == nullptr)
    return std::nullopt;
  return found;
}

// Only the pages that come to be used take memory.
void PythonFrames::make_room() {
  const std::lock_guard guard(lock_);
  if (tables_ != nullptr) return;
  void* pages = mmap(nullptr, sizeof(Tables), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (pages != MAP_FAILED) tables_ = static_cast<Tables*>(pages);
}

std::size_t PythonFrames::read(const Interpreter& interpreter, Moment moment, std::span<Place> places) {
  const KeepErrno keep;
  if (moment != Moment::sample) {
    lock_.lock();
  } else if (!lock_.try_lock_for_a_moment()) {
    return 0;
  }
  const std::lock_guard guard(lock_, std::adopt_lock);
  const PythonLayout& layout = *interpreter.layout;
  const bool is_trusted = has_matched_layout_ && moment == Moment::call_of_first_thread;
  const std::size_t frame_size = std::max({layout.previous, layout.code, layout.instruction}) + 8;
  std::uintptr_t next = tables_ != nullptr ? innermost_frame(interpreter, is_trusted) : 0;
  std::size_t count = 0;
  PythonObject frame;
  PythonObject code;
  for (std::size_t seen = 0; next != 0 && count < places.size() && seen < 4 * places.size(); ++seen) {
    if (!frame.load(next, std::max(frame_size, layout.owner + 1), is_trusted)) return count;
    next = frame.at(layout.previous);
    if (layout.owner != 0 && frame.at<std::uint8_t>(layout.owner) >= first_owner_in_c) continue;
    const std::uintptr_t address = frame.at(layout.code) & ~tag_of_a_reference;
    if (!code.load(address, layout.name + 8, is_trusted) || !is_live_code(code, interpreter)) return count;
    const Key key{address, code.at(layout.name), code.at(layout.file),
                  code.at<std::int32_t>(layout.first_line), offset_in_code(layout, frame, code, address)};
    if (const std::optional<Place> place = place_of(interpreter, key)) places[count++] = *place;
  }
  has_matched_layout_ |= next == 0 && count > 0;
  return count;
}

std::optional<Place> PythonFrames::place_of(const Interpreter& interpreter, const Key& key) {
  auto& index = tables_->index;
  std::size_t slot = (key.code + static_cast<std::uint32_t>(key.offset)) * 0x9E3779B97F4A7C15U >> 32U;
  for (; index[slot % index.size()] != 0; ++slot) {
    const std::uint32_t number = index[slot % index.size()] - 1U;
    if (tables_->lines[number].key == key) return Place::in_script(number);
  }
  if (lines_ == most_lines) return std::nullopt;
  const std::optional<std::string_view> function = copy_text(*interpreter.layout, key.name);
  const std::optional<std::string_view> file = copy_text(*interpreter.layout, key.file);
  if (!function || !file) return std::nullopt;
  const int line = key.offset < 0 ? key.first_line : interpreter.line_at(key.code, key.offset);
  tables_->lines[lines_] = {key, {*function, *file, static_cast<std::uint32_t>(std::max(line, 0))}};
  index[slot % index.size()] = static_cast<std::uint16_t>(++lines_);
  return Place::in_script(static_cast<std::uint32_t>(lines_ - 1));
}

std::optional<std::string_view> PythonFrames::copy_text(const PythonLayout& layout, std::uintptr_t object) {
  PythonObject string;
  if (!string.load(object, string_state + 1, false)) return std::nullopt;
  const auto state = string.at<std::uint8_t>(string_state);
  const std::size_t width = state >> 2U & 7U;
  const bool is_compact = (state & 0x20U) != 0;
  const bool is_ascii = (state & 0x40U) != 0;
  const std::size_t length = std::min(string.at(object_size), longest_text);
  if (!is_compact || !std::has_single_bit(width) || letters_ + 8 * length > tables_->letters.size())
    return std::nullopt;
  char* const start = tables_->letters.data() + letters_;
  char* const raw = start + 4 * length;
  if (!copy_safely(object + (is_ascii ? layout.ascii : layout.wide), raw, width * length))
    return std::nullopt;
  char* end = start;
  for (std::size_t place = 0; place < length; ++place) {
    std::uint32_t letter = 0;
    std::memcpy(&letter, raw + place * width, width);
    end = put_utf8(letter, end);
  }
  letters_ += static_cast<std::size_t>(end - start);
  return std::string_view(start, end);
}

}  // namespace foresim::record
