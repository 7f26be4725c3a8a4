#include "collect/source_lines.hpp"

#include <cxxabi.h>
#include <dwarf.h>
#include <elfutils/libdwfl.h>
#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <map>

#include "record/stacks/unwind_table.hpp"

namespace foresim::collect {
namespace {

template <typename Value>
using Malloced = std::unique_ptr<Value, decltype([](Value* value) { std::free(value); })>;

// "ns::Solver::step(int) const" becomes "ns::Solver::step".
std::string without_parameters(const std::string& name) {
  std::size_t place = name.rfind(')');
  for (int depth = 0; place != std::string::npos; --place) {
    if (name[place] == ')') ++depth;
    if (name[place] == '(' && --depth == 0) break;
  }
  return name.substr(0, place);
}

std::string readable_name(std::string_view symbol) {
  std::string name(symbol.substr(0, symbol.find_first_of(".@")));
  if (!name.starts_with("_Z")) return name;
  const Malloced<char> plain(abi::__cxa_demangle(name.c_str(), nullptr, nullptr, nullptr));
  return plain ? without_parameters(plain.get()) : name;
}

SourceScope scope_named(std::string_view symbol) {
  const bool is_outlined =
      symbol.find("._omp_fn") != std::string_view::npos || symbol.find(".omp_") != std::string_view::npos;
  return {{readable_name(symbol)},
          is_outlined ? SourceScope::Name::of_enclosing_function : SourceScope::Name::own};
}

// DWARF knows a Fortran procedure by the name that its author gave it.
std::string_view name_of(Dwarf_Die& function) {
  Dwarf_Attribute attribute;
  const char* symbol = dwarf_formstring(dwarf_attr_integrate(&function, DW_AT_linkage_name, &attribute));
  if (symbol != nullptr && std::string_view(symbol).starts_with("_Z")) return symbol;
  const char* name = dwarf_diename(&function);
  return name != nullptr ? name : "";
}

Dwarf_Word number_of(Dwarf_Die& entry, unsigned name) {
  Dwarf_Attribute attribute;
  Dwarf_Word number = 0;
  dwarf_formudata(dwarf_attr(&entry, name, &attribute), &number);
  return number;
}

// The library's own searches go through all symbols, or a whole unit, for each address.
template <typename Value>
class RangeIndex {
 public:
  void add(Dwarf_Addr start, Dwarf_Addr end, Value value) {
    // The linker leaves functions that it has dropped at 0.
    if (start > 1 && start < end) ranges_.push_back({start, end, value});
  }
  void add_ranges(Dwarf_Die& entry, Value value) {
    Dwarf_Addr base = 0;
    Dwarf_Addr start = 0;
    Dwarf_Addr end = 0;
    for (std::ptrdiff_t next = 0; (next = dwarf_ranges(&entry, next, &base, &start, &end)) > 0;)
      add(start, end, value);
  }
  void sort() { std::ranges::stable_sort(ranges_, {}, &Range::start); }

  // Of several that start together, the last that was added.
  Value* find(Dwarf_Addr address) {
    const auto after = std::ranges::upper_bound(ranges_, address, {}, &Range::start);
    return after != ranges_.begin() && address < after[-1].end ? &after[-1].value : nullptr;
  }

 private:
  struct Range {
    Dwarf_Addr start;
    Dwarf_Addr end;
    Value value;
  };

  std::vector<Range> ranges_;
};

RangeIndex<Dwarf_Die> functions_in(Dwarf_Die unit) {
  RangeIndex<Dwarf_Die> functions;
  for (std::vector<Dwarf_Die> parents{unit}; !parents.empty();) {
    Dwarf_Die entry = parents.back();
    parents.pop_back();
    for (bool more = dwarf_child(&entry, &entry) == 0; more; more = dwarf_siblingof(&entry, &entry) == 0) {
      if (dwarf_tag(&entry) == DW_TAG_subprogram) functions.add_ranges(entry, entry);
      if (dwarf_haschildren(&entry) > 0 && dwarf_tag(&entry) != DW_TAG_inlined_subroutine)
        parents.push_back(entry);
    }
  }
  functions.sort();
  return functions;
}

bool step_into(Dwarf_Die& scope, Dwarf_Addr address) {
  for (bool more = dwarf_child(&scope, &scope) == 0; more; more = dwarf_siblingof(&scope, &scope) == 0) {
    const int tag = dwarf_tag(&scope);
    if ((tag == DW_TAG_inlined_subroutine || tag == DW_TAG_lexical_block) && dwarf_haspc(&scope, address) > 0)
      return true;
  }
  return false;
}

void set_line(trace::Site& site, const char* file, Dwarf_Word line) {
  site.file = file != nullptr ? file : "";
  site.line = static_cast<std::uint32_t>(line);
}

}  // namespace

class SourceLines::Binary {
 public:
  static std::unique_ptr<Binary> open(const std::string& path) {
    static constexpr Dwfl_Callbacks callbacks{.find_debuginfo = dwfl_build_id_find_debuginfo,
                                              .section_address = dwfl_offline_section_address};
    if (std::error_code absent; !std::filesystem::is_regular_file(path, absent)) return nullptr;
    auto binary = std::make_unique<Binary>();
    binary->session_.reset(dwfl_begin(&callbacks));
    Dwfl_Module* module = dwfl_report_elf(binary->session_.get(), path.c_str(), path.c_str(), -1, 0, true);
    dwfl_report_end(binary->session_.get(), nullptr, nullptr);
    if (module == nullptr) return nullptr;
    binary->index_symbols(module);
    binary->index_units(module);
    Dwarf_Addr bias = 0;
    if (Elf* file = dwfl_module_getelf(module, &bias)) {
      binary->find_stubs(file);
      binary->find_unwind_table(file);
    }
    return binary;
  }

  bool is_stub(Dwarf_Addr address) { return stubs_.find(address) != nullptr; }
  std::uint64_t function_start(Dwarf_Addr address) const {
    return unwind_table_.function_start(address).value_or(address);
  }

  // The first has no name if the binary does not say.
  std::vector<SourceScope> scopes_at(Dwarf_Addr address) {
    const char* const* symbol = symbols_.find(address);
    std::vector<SourceScope> scopes{symbol != nullptr ? scope_named(*symbol) : SourceScope{}};
    Dwarf_Die* unit = units_.find(address -= bias_);
    if (unit == nullptr) return scopes;
    const auto [functions, added] = functions_.try_emplace(dwarf_dieoffset(unit));
    if (added) functions->second = functions_in(*unit);
    if (const Dwarf_Die* function = functions->second.find(address))
      add_inlined(*unit, *function, address, scopes);
    if (Dwarf_Line* row = dwarf_getsrc_die(unit, address)) {
      int line = 0;
      dwarf_lineno(row, &line);
      set_line(scopes.back().site, dwarf_linesrc(row, nullptr, nullptr), static_cast<Dwarf_Word>(line));
    }
    return scopes;
  }

 private:
  static void add_inlined(Dwarf_Die& unit, Dwarf_Die scope, Dwarf_Addr address,
                          std::vector<SourceScope>& scopes) {
    // The symbol of a function that is local to its file has its namespace and class, where DWARF has
    // neither.
    const std::string_view name = name_of(scope);
    if (!name.empty() && !scopes[0].site.function.ends_with("::" + std::string(name)))
      scopes[0] = scope_named(name);
    Dwarf_Files* files = nullptr;
    dwarf_getsrcfiles(&unit, &files, nullptr);
    while (step_into(scope, address)) {
      if (dwarf_tag(&scope) != DW_TAG_inlined_subroutine) continue;
      set_line(scopes.back().site, dwarf_filesrc(files, number_of(scope, DW_AT_call_file), nullptr, nullptr),
               number_of(scope, DW_AT_call_line));
      scopes.push_back(scope_named(name_of(scope)));
    }
  }

  void index_symbols(Dwfl_Module* module) {
    const int count = dwfl_module_getsymtab(module);
    for (const int binding : {STB_LOCAL, STB_WEAK, STB_GLOBAL}) {
      for (int index = count - 1; index > 0; --index) {
        GElf_Sym symbol{};
        GElf_Addr address = 0;
        GElf_Word section = SHN_UNDEF;
        const char* name =
            dwfl_module_getsym_info(module, index, &symbol, &address, &section, nullptr, nullptr);
        if (name != nullptr && section != SHN_UNDEF && GELF_ST_BIND(symbol.st_info) == binding &&
            (GELF_ST_TYPE(symbol.st_info) == STT_FUNC || GELF_ST_TYPE(symbol.st_info) == STT_NOTYPE))
          symbols_.add(address, address + symbol.st_size, name);
      }
    }
    symbols_.sort();
  }

  void index_units(Dwfl_Module* module) {
    for (Dwarf_Die* unit = nullptr; (unit = dwfl_module_nextcu(module, unit, &bias_)) != nullptr;)
      units_.add_ranges(*unit, *unit);
    units_.sort();
  }

  void find_stubs(Elf* file) {
    std::size_t names = 0;
    elf_getshdrstrndx(file, &names);
    for (Elf_Scn* section = nullptr; (section = elf_nextscn(file, section)) != nullptr;) {
      GElf_Shdr header{};
      const char* name =
          gelf_getshdr(section, &header) != nullptr ? elf_strptr(file, names, header.sh_name) : nullptr;
      if (name != nullptr && std::string_view(name).starts_with(".plt"))
        stubs_.add(header.sh_addr, header.sh_addr + header.sh_size, 0);
    }
    stubs_.sort();
  }

  void find_unwind_table(Elf* file) {
    std::size_t count = 0;
    elf_getphdrnum(file, &count);
    std::vector<GElf_Phdr> segments(count);
    for (std::size_t index = 0; index < count; ++index)
      gelf_getphdr(file, static_cast<int>(index), &segments[index]);
    const auto index = std::ranges::find(segments, PT_GNU_EH_FRAME, &GElf_Phdr::p_type);
    std::size_t size = 0;
    const auto* bytes = reinterpret_cast<const std::uint8_t*>(elf_rawfile(file, &size));
    for (const GElf_Phdr& segment : segments) {
      if (index != segments.end() && segment.p_type == PT_LOAD &&
          index->p_vaddr - segment.p_vaddr < segment.p_filesz && segment.p_offset <= size &&
          segment.p_filesz <= size - segment.p_offset)
        unwind_table_ = {{bytes + segment.p_offset, segment.p_filesz}, segment.p_vaddr, index->p_vaddr};
    }
  }

  std::unique_ptr<Dwfl, decltype(&dwfl_end)> session_{nullptr, dwfl_end};
  Dwarf_Addr bias_ = 0;  // of DWARF's addresses
  RangeIndex<const char*> symbols_;
  RangeIndex<int> stubs_;
  RangeIndex<Dwarf_Die> units_;
  std::map<Dwarf_Off, RangeIndex<Dwarf_Die>> functions_;  // by unit
  record::UnwindTable unwind_table_;
};

SourceLines::SourceLines(const std::string& binary)
    : file_name_(binary.substr(binary.rfind('/') + 1)), binary_(Binary::open(binary)) {}
SourceLines::SourceLines(SourceLines&&) noexcept = default;
SourceLines::~SourceLines() = default;

std::vector<SourceScope> SourceLines::find(std::uint64_t address) {
  const std::uint64_t call = address - 1;
  if (binary_ && binary_->is_stub(call)) return {};
  std::vector<SourceScope> scopes = binary_ ? binary_->scopes_at(call) : std::vector<SourceScope>(1);
  if (SourceScope& outermost = scopes[0];
      outermost.site.function.empty() && outermost.name == SourceScope::Name::own) {
    outermost.site.function =
        fmt::format("{}+{:#x}", file_name_, binary_ ? binary_->function_start(call) : call);
    outermost.name = SourceScope::Name::offset;
  }
  return scopes;
}

}  // namespace foresim::collect
