// The binaries that the process has loaded, in a form that a signal handler may read. The loader's own list
// needs a lock that the interrupted code may hold.
#pragma once

#include <array>
#include <atomic>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "record/stacks/python_frames.hpp"
#include "record/stacks/unwind_table.hpp"
#include "record/system.hpp"

namespace foresim::record {

struct Code {
  std::uintptr_t start = 0;
  std::uintptr_t end = 0;
  std::uintptr_t load_bias = 0;
  std::uint32_t binary = 0;  // the same for a path whenever it is loaded
  bool is_interpreter = false;
  UnwindTable unwind_table;
};

class CodeMap {
 public:
  // While one is granted, the map stays as it is and nothing in it is unloaded. Nobody ever waits for one.
  class View {
   public:
    explicit View(CodeMap& map) : map_(map) {
      ++map_.viewers_;
      is_granted_ = map_.changers_ == 0;
    }
    View(const View&) = delete;
    View& operator=(const View&) = delete;
    ~View() { --map_.viewers_; }

    bool is_granted() const { return is_granted_; }
    const Code* find(std::uintptr_t address) const;
    const Interpreter* interpreter() const { return map_.interpreter_ ? &*map_.interpreter_ : nullptr; }

   private:
    CodeMap& map_;
    bool is_granted_;
  };

  // Libraries may be unloaded between these two, which nest. The map is made anew by the second.
  void begin_change();
  void end_change();

  // As the loader has it, and so empty for the program itself.
  const std::string& path_of(std::uint32_t binary) const { return *paths_[binary]; }

 private:
  std::optional<std::uint32_t> number_of(std::string_view path);

  std::atomic<std::uint32_t> viewers_ = 0;
  std::atomic<std::uint32_t> changers_ = 0;
  SpinLock change_lock_;
  std::vector<Code> code_;  // by address
  std::optional<Interpreter> interpreter_;
  std::array<const std::string*, 4096> paths_{};
  std::unordered_map<std::string, std::uint32_t> numbers_;
};

}  // namespace foresim::record
