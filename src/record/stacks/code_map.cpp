#include "record/stacks/code_map.hpp"

#include <algorithm>
#include <mutex>

#include "record/loaded_object.hpp"

namespace foresim::record {
namespace {

UnwindTable unwind_table_of(const LoadedObject& object) {
  const auto index = std::ranges::find(object.segments(), PT_GNU_EH_FRAME, &ElfW(Phdr)::p_type);
  if (index == object.segments().end()) return {};
  const ElfW(Phdr)* segment = object.segment_at(object.load_bias() + index->p_vaddr);
  if (segment == nullptr || (segment->p_flags & PF_R) == 0) return {};
  const auto* bytes = std::bit_cast<const std::uint8_t*>(object.load_bias() + segment->p_vaddr);
  return {{bytes, segment->p_filesz}, segment->p_vaddr, index->p_vaddr};
}

}  // namespace

const Code* CodeMap::View::find(std::uintptr_t address) const {
  const auto found = std::ranges::upper_bound(map_.code_, address, {}, &Code::end);
  return found != map_.code_.end() && found->start <= address ? &*found : nullptr;
}

void CodeMap::begin_change() {
  ++changers_;
  while (viewers_ != 0) syscall(SYS_sched_yield);
}

void CodeMap::end_change() {
  const KeepErrno keep;
  const std::lock_guard guard(change_lock_);
  code_.clear();
  interpreter_.reset();
  LoadedObject::for_each([&](const LoadedObject& object) {
    const std::optional<std::uint32_t> binary = number_of(object.path());
    // The C library unloads its converters of character sets without a word.
    if (!binary || path_of(*binary).find("/gconv/") != std::string::npos) return;
    const bool is_interpreter = !interpreter_ && (interpreter_ = Interpreter::in(object));
    for (const ElfW(Phdr) & segment : object.segments()) {
      if (segment.p_type != PT_LOAD || (segment.p_flags & PF_X) == 0) continue;
      const std::uintptr_t start = object.load_bias() + segment.p_vaddr;
      code_.push_back({start, start + segment.p_memsz, object.load_bias(), *binary, is_interpreter,
                       unwind_table_of(object)});
    }
  });
  std::ranges::sort(code_, {}, &Code::start);
  --changers_;
}

std::optional<std::uint32_t> CodeMap::number_of(std::string_view path) {
  auto known = numbers_.find(std::string(path));
  if (known == numbers_.end()) {
    if (numbers_.size() == paths_.size()) return std::nullopt;
    known = numbers_.emplace(path, numbers_.size()).first;
    paths_[known->second] = &known->first;
  }
  return known->second;
}

}  // namespace foresim::record
