#include "record/loaded_object.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>

#include "record/system.hpp"

namespace foresim::record {
namespace {

// A bucket holds the number of its first symbol. Each symbol's hash is odd if it is the last of its bucket.
struct GnuHashTable {
  explicit GnuHashTable(const std::uint32_t* words)
      : first_symbol(words[1]), buckets(words + 4 + std::size_t{2} * words[2], words[0]) {}

  bool ends_bucket(std::uint32_t symbol) const {
    return (buckets.data()[buckets.size() + symbol - first_symbol] & 1U) != 0;
  }

  std::uint32_t bucket_of(std::string_view name) const {
    std::uint32_t hash = 5381;
    for (const char letter : name) hash = hash * 33 + static_cast<unsigned char>(letter);
    return buckets.empty() ? 0 : buckets[hash % buckets.size()];
  }

  std::uint32_t end_of_bucket(std::uint32_t symbol) const {
    if (symbol == 0) return 0;
    while (!ends_bucket(symbol)) ++symbol;
    return symbol + 1;
  }

  std::uint32_t first_symbol;
  std::span<const std::uint32_t> buckets;
};

}  // namespace

std::string_view absolute_path_of(const char* path, PathSpace& space) {
  const KeepErrno keep;
  return realpath(*path == '\0' ? "/proc/self/exe" : path, space.data()) != nullptr ? space.data() : path;
}

std::vector<LoadedObject> LoadedObject::all() {
  std::vector<LoadedObject> objects;
  for_each([&](const LoadedObject& object) { objects.push_back(object); });
  return objects;
}

// Reading an object's dynamic section takes far longer than looking at its segments.
std::optional<LoadedObject> LoadedObject::at(std::uintptr_t address) {
  std::pair<std::uintptr_t, std::optional<LoadedObject>> search{address, std::nullopt};
  dl_iterate_phdr(
      [](dl_phdr_info* info, std::size_t, void* data) {
        auto& [wanted, found] = *static_cast<decltype(search)*>(data);
        LoadedObject outline;
        outline.load_bias_ = info->dlpi_addr;
        outline.segments_ = {info->dlpi_phdr, info->dlpi_phnum};
        if (outline.contains(wanted)) found.emplace(*info);
        return found ? 1 : 0;
      },
      &search);
  return search.second;
}

LoadedObject::LoadedObject(const dl_phdr_info& info)
    : path_(info.dlpi_name), load_bias_(info.dlpi_addr), segments_(info.dlpi_phdr, info.dlpi_phnum) {
  for (const ElfW(Phdr) & segment : segments_) {
    if (segment.p_type == PT_DYNAMIC)
      read_dynamic_section(pointer_to<ElfW(Dyn)>(load_bias_ + segment.p_vaddr));
  }
}

void LoadedObject::read_dynamic_section(const ElfW(Dyn) * entry) {
  std::array<std::uintptr_t, DT_JMPREL + 1> values{};
  std::uintptr_t gnu_hash = 0;
  for (; entry->d_tag != DT_NULL; ++entry) {
    if (entry->d_tag == DT_GNU_HASH) gnu_hash = entry->d_un.d_ptr;
    if (entry->d_tag > 0 && entry->d_tag <= DT_JMPREL) values[entry->d_tag] = entry->d_un.d_val;
  }
  // The loader has added the bias to these only where the section can be written.
  const auto address = [&](std::uintptr_t value) {
    return value == 0 || contains(value) ? value : load_bias_ + value;
  };
  const auto table = [&](int start, int size) {
    return std::span(pointer_to<const ElfW(Rela)>(address(values[start])), values[size] / sizeof(ElfW(Rela)));
  };
  symbols_ = pointer_to<Symbol>(address(values[DT_SYMTAB]));
  names_ = pointer_to<char>(address(values[DT_STRTAB]));
  gnu_hash_ = pointer_to<std::uint32_t>(address(gnu_hash));
  sysv_hash_ = pointer_to<std::uint32_t>(address(values[DT_HASH]));
  relocations_ = table(DT_RELA, DT_RELASZ);
  if (values[DT_PLTREL] == DT_RELA) call_relocations_ = table(DT_JMPREL, DT_PLTRELSZ);
}

std::string_view LoadedObject::file_name() const {
  const std::string_view whole = path_;
  return whole.substr(whole.rfind('/') + 1);
}

std::span<LoadedObject::Symbol> LoadedObject::symbols() const {
  if (gnu_hash_ == nullptr) return {symbols_, sysv_hash_ != nullptr ? sysv_hash_[1] : 0};
  const GnuHashTable table(gnu_hash_);
  return {symbols_, table.buckets.empty() ? 0 : table.end_of_bucket(std::ranges::max(table.buckets))};
}

std::uintptr_t LoadedObject::address_of(std::string_view name) const {
  std::span<const Symbol> candidates;
  if (gnu_hash_ != nullptr) {
    const GnuHashTable table(gnu_hash_);
    const std::uint32_t first = table.bucket_of(name);
    candidates = {symbols_ + first, symbols_ + table.end_of_bucket(first)};
  } else {
    candidates = symbols();
  }
  for (const Symbol& symbol : candidates) {
    if (symbol.st_shndx != SHN_UNDEF && name == name_of(symbol)) return load_bias_ + symbol.st_value;
  }
  return 0;
}

const ElfW(Phdr) * LoadedObject::segment_at(std::uintptr_t address) const {
  for (const ElfW(Phdr) & segment : segments_) {
    if (segment.p_type == PT_LOAD && address - load_bias_ - segment.p_vaddr < segment.p_memsz)
      return &segment;
  }
  return nullptr;
}

bool LoadedObject::protect(std::span<const std::byte> bytes, bool writable) const {
  const auto page = static_cast<std::uintptr_t>(getpagesize());
  const auto address = reinterpret_cast<std::uintptr_t>(bytes.data());
  const ElfW(Phdr)* segment = segment_at(address);
  if (segment == nullptr) return false;
  // The loader makes the whole pages of this range read-only once it has relocated them.
  const bool relocated = std::ranges::any_of(segments_, [&](const ElfW(Phdr) & range) {
    const std::uintptr_t start = load_bias_ + range.p_vaddr;
    return range.p_type == PT_GNU_RELRO && address >= start / page * page &&
           address < (start + range.p_memsz) / page * page;
  });
  if ((segment->p_flags & PF_W) != 0 && !relocated) return true;
  const int protection =
      PROT_READ | (writable ? PROT_WRITE : 0) | ((segment->p_flags & PF_X) != 0 ? PROT_EXEC : 0);
  return mprotect(pointer_to<void>(address / page * page), address % page + bytes.size(), protection) == 0;
}

}  // namespace foresim::record
