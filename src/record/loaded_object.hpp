// A program or library as the loader has mapped it: its segments, the symbols that it defines, and the slots
// in which the loader has left the addresses of other objects' symbols. Nothing here calls dlopen or dlsym,
// so it can be used while libraries are being initialised.
#pragma once

#include <link.h>

#include <array>
#include <climits>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

namespace foresim::record {

using PathSpace = std::array<char, PATH_MAX>;

// From a path as the loader has it. The result may lie in `space`.
std::string_view absolute_path_of(const char* path, PathSpace& space);

class LoadedObject {
 public:
  using Symbol = ElfW(Sym);

  // In the order in which they were loaded, which for those of the start is the order of their search.
  static std::vector<LoadedObject> all();
  static std::optional<LoadedObject> at(std::uintptr_t address);
  // None is unloaded meanwhile.
  template <typename Visit>
  static void for_each(Visit visit) {
    dl_iterate_phdr(
        [](dl_phdr_info* info, std::size_t, void* data) {
          (*static_cast<Visit*>(data))(LoadedObject(*info));
          return 0;
        },
        &visit);
  }

  constexpr LoadedObject() = default;
  explicit LoadedObject(const dl_phdr_info& info);

  const char* path() const { return path_; }  // empty for the program itself
  std::string_view file_name() const;
  std::uintptr_t load_bias() const { return load_bias_; }
  std::span<const ElfW(Phdr)> segments() const { return segments_; }
  const ElfW(Phdr) * segment_at(std::uintptr_t address) const;
  bool contains(std::uintptr_t address) const { return segment_at(address) != nullptr; }
  bool is(const LoadedObject& other) const { return symbols_ == other.symbols_ && names_ == other.names_; }

  std::span<Symbol> symbols() const;
  const char* name_of(const Symbol& symbol) const { return names_ + symbol.st_name; }
  // 0 unless it defines that symbol.
  std::uintptr_t address_of(std::string_view name) const;
  bool defines(std::string_view name) const { return address_of(name) != 0; }

  // Calls visit(symbol, slot) for each relocation that names a symbol.
  template <typename Visit>
  void for_each_reference(Visit visit) const {
    for (const std::span<const ElfW(Rela)> table : {relocations_, call_relocations_}) {
      for (const ElfW(Rela) & relocation : table) {
        if (const std::size_t symbol = ELF64_R_SYM(relocation.r_info); symbol != 0)
          visit(symbols_[symbol], pointer_to<std::uintptr_t>(load_bias_ + relocation.r_offset));
      }
    }
  }

  // Calls `change` while those bytes of one segment can be written. False if the system forbids that.
  template <typename Change>
  bool overwrite(std::span<const std::byte> bytes, Change change) const {
    if (!protect(bytes, true)) return false;
    change();
    return protect(bytes, false);
  }
  template <typename Value>
  bool overwrite_value(Value& place, Value value) const {
    return overwrite(std::as_bytes(std::span(&place, 1)), [&] { place = value; });
  }

 private:
  template <typename Value>
  static Value* pointer_to(std::uintptr_t address) {
    return reinterpret_cast<Value*>(address);  // NOLINT(performance-no-int-to-ptr): ELF has only numbers
  }

  void read_dynamic_section(const ElfW(Dyn) * entry);
  bool protect(std::span<const std::byte> bytes, bool writable) const;

  const char* path_ = "";
  std::uintptr_t load_bias_ = 0;
  std::span<const ElfW(Phdr)> segments_;
  Symbol* symbols_ = nullptr;
  const char* names_ = nullptr;
  const std::uint32_t* gnu_hash_ = nullptr;
  const std::uint32_t* sysv_hash_ = nullptr;
  std::span<const ElfW(Rela)> relocations_;
  std::span<const ElfW(Rela)> call_relocations_;
};

}  // namespace foresim::record
