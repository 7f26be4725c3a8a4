#include "record/mpi_library.hpp"

#include <algorithm>
#include <climits>
#include <utility>

#include "collect/forwarding/variables.hpp"
#include "record/loaded_object.hpp"
#include "record/mpi_abi.hpp"
#include "record/openmp.hpp"
#include "record/recorder.hpp"
#include "record/startup.hpp"

namespace foresim::record {
namespace {

// Whatever passes for MPI has this function, and few profiling tools trouble to wrap it.
constexpr const char* telltale = "MPI_Comm_size";
constexpr const char* profiled_telltale = "PMPI_Comm_size";

struct Family {
  const char* name;
  const char* file_start;
  const char* symbol;  // that only its libraries define
  const Abi* abi;      // null if the recorder was built without it
};

// A version string would not do: a library that translates between ABIs gives that of the one behind it.
Family family_of(const LoadedObject& library) {
  const std::array<Family, 3> families{
      {{"the standard ABI", "libmpi_abi", "PMPI_Abi_get_version", &standard::abi},
       {"Open MPI", "", "ompi_mpi_comm_world", &openmpi::abi},
       {"MPICH", "", "MPIR_Dup_fn", &mpich::abi}}};
  for (const Family& family : families) {
    if (library.file_name().starts_with(family.file_start) && library.defines(family.symbol)) return family;
  }
  return {};
}

struct LoadedMpi {
  LoadedObject library;
  // It defines MPI's names ahead of the library, and may give them other handles. Only PMPI's are then ours.
  LoadedObject layer;
  Family family{};
  std::array<char, PATH_MAX> path{};  // of the library, or of what stands in for one; outlives a dlclose

  bool offers(const char* name) const {
    return family.abi != nullptr && library.defines(name) && !layer.defines(name);
  }
};

constinit LoadedMpi loaded_mpi;

std::string unknown_library(const std::string& path) {
  return path +
         " is no MPI library that the recorder knows; link the program to Open MPI, to one "
         "with MPICH's ABI, or to libmpi_abi";
}

// A serial stub that was loaded with RTLD_LOCAL serves only what was loaded with it, and a real library may
// follow it.
bool is_private_stub(const LoadedObject& object) {
  if (!object.defines(telltale) || object.defines(profiled_telltale)) return false;
  bool is_layer = false;
  object.for_each_reference([&](const LoadedObject::Symbol& symbol, const std::uintptr_t*) {
    is_layer = is_layer || std::string_view(object.name_of(symbol)).starts_with("PMPI_");
  });
  if (is_layer) return false;
  const void* global = dlsym(RTLD_NEXT, telltale);
  if (global == nullptr) dlerror();  // the error is not the program's
  return !object.contains(reinterpret_cast<std::uintptr_t>(global));
}

LoadedMpi find_mpi(std::span<const LoadedObject> objects, bool at_start) {
  const auto first_with = [&](const char* name) {
    return std::ranges::find_if(objects, [&](const LoadedObject& object) { return object.defines(name); });
  };
  LoadedMpi found;
  const auto library = first_with(profiled_telltale);
  auto front = std::ranges::find_if(objects, [&](const LoadedObject& object) {
    return object.defines(telltale) && (at_start || !is_private_stub(object));
  });
  // A serial stub may have even less.
  if (front == objects.end() && at_start) front = first_with("MPI_Comm_rank");
  if (library != objects.end()) {
    found.library = *library;
    found.family = family_of(*library);
    if (front < library) found.layer = *front;
  } else if (front != objects.end() && at_start) {
    found.library = *front;
  } else if (const auto stub = first_with(telltale); stub != objects.end()) {
    forwarding::note_suspicion(unknown_library(stub->path()));
  }
  std::string_view(found.library.path()).copy(found.path.data(), found.path.size() - 1);
  return found;
}

bool is_mpi_name(std::string_view name) {
  return name.starts_with("MPI") || name.starts_with("PMPI") || name.starts_with("ompi_");
}

void offer_names(const LoadedObject& recorder) {
  recorder.overwrite(std::as_bytes(recorder.symbols()), [&] {
    for (LoadedObject::Symbol& symbol : recorder.symbols()) {
      if (const char* name = recorder.name_of(symbol); is_mpi_name(name))
        symbol.st_info = ELF64_ST_INFO(loaded_mpi.offers(name) ? STB_GLOBAL : STB_LOCAL, STT_FUNC);
    }
  });
}

// What the loader would have put into a slot, had the names been offered then as they are now.
std::uintptr_t right_address(const char* name, std::uintptr_t bound, const LoadedObject& recorder,
                             std::span<const LoadedObject> behind) {
  const std::uintptr_t wrapper = recorder.address_of(name);
  if (wrapper == 0) return bound;
  if (loaded_mpi.offers(name)) return bound == loaded_mpi.library.address_of(name) ? wrapper : bound;
  if (bound != wrapper) return bound;
  for (const LoadedObject& object : behind) {
    if (const std::uintptr_t address = object.address_of(name)) return address;
  }
  return 0;
}

void rebind(const LoadedObject& object, const LoadedObject& recorder, std::span<const LoadedObject> behind) {
  object.for_each_reference([&](const LoadedObject::Symbol& symbol, std::uintptr_t* slot) {
    const char* name = object.name_of(symbol);
    if (!is_mpi_name(name) || !recorder.defines(name)) return;
    const std::uintptr_t address = right_address(name, *slot, recorder, behind);
    if (address != *slot && (address != 0 || ELF64_ST_BIND(symbol.st_info) == STB_WEAK))
      object.overwrite_value(*slot, address);
  });
}

// A call that is bound lazily would otherwise find our names, and through them the real library. What needs a
// stub is loaded just ahead of it.
void bind_users_of_stubs(std::span<const LoadedObject> objects) {
  for (auto stub = objects.begin(); stub != objects.end() && !stub->is(loaded_mpi.library); ++stub) {
    if (!is_private_stub(*stub)) continue;
    for (const LoadedObject& user : std::span(objects.begin(), stub + 1)) {
      user.for_each_reference([&](const LoadedObject::Symbol& symbol, std::uintptr_t* slot) {
        const char* name = user.name_of(symbol);
        if (loaded_mpi.offers(name) && user.contains(*slot) && stub->defines(name))
          user.overwrite_value(*slot, stub->address_of(name));
      });
    }
  }
}

// A program that is built for gprof has the hook itself, and calls its own whether it exports it or not.
void hide_gprof_hook(const LoadedObject& object) {
  for (LoadedObject::Symbol& symbol : object.symbols()) {
    if (symbol.st_shndx != SHN_UNDEF && std::string_view(object.name_of(symbol)) == "__gmon_start__")
      object.overwrite_value<unsigned char>(symbol.st_info, ELF64_ST_INFO(STB_LOCAL, STT_FUNC));
  }
}

void stop_if_unrecordable() {
  Recorder* recorder = Recorder::running();
  const std::string path = loaded_mpi.path.data();
  if (recorder == nullptr || path.empty() || loaded_mpi.family.abi != nullptr) return;
  if (loaded_mpi.family.name != nullptr) {
    recorder->stop("the recorder was built without the headers of " + std::string(loaded_mpi.family.name) +
                   ", which " + path + " needs");
  } else {
    recorder->stop(unknown_library(path));
  }
}

unsigned long long count_of_loads() {
  unsigned long long count = 0;
  dl_iterate_phdr(
      [](dl_phdr_info* info, std::size_t, void* data) {
        *static_cast<unsigned long long*>(data) = info->dlpi_adds;
        return 1;
      },
      &count);
  return count;
}

// The loader runs one initialisation at a time, and unloads nothing meanwhile.
void review_libraries() {
  static constinit unsigned long long reviewed_loads = 0;
  const bool at_start = reviewed_loads == 0;
  const unsigned long long added = count_of_loads() - reviewed_loads;
  if (added == 0) return;
  reviewed_loads += added;

  const KeepErrno keep;
  const std::vector<LoadedObject> objects = LoadedObject::all();
  const auto recorder = std::ranges::find_if(objects, [](const LoadedObject& object) {
    return object.contains(reinterpret_cast<std::uintptr_t>(&review_libraries));
  });
  const std::span behind(recorder + 1, objects.end());
  if (at_start) std::for_each(objects.begin(), recorder, hide_gprof_hook);
  intercept_openmp(objects, added);
  if (Recorder* running = Recorder::running()) running->stacks().change_libraries([] {});
  const LoadedMpi found = find_mpi(behind, at_start);
  if (!at_start && found.library.is(loaded_mpi.library)) return;
  loaded_mpi = found;
  if (!at_start) bind_users_of_stubs(behind);
  offer_names(*recorder);
  for (const LoadedObject& object : objects) rebind(object, *recorder, behind);
  stop_if_unrecordable();
}

[[gnu::constructor]] void review_at_start() {
  review_libraries();  // a program that is built for gprof has the hook below for itself
  start_recording();
  stop_if_unrecordable();
}

}  // namespace

// The start-up code of every library calls gprof's hook, if there is one, ahead of its constructors. By then
// all that is being loaded with it has been relocated. A wrapper of dlopen would come too late, and would
// change whose search path dlopen uses.
void before_constructors() FORESIM_EXPORT(__gmon_start__);
void before_constructors() { review_libraries(); }

const Abi* loaded_abi() { return loaded_mpi.family.abi; }

bool is_in_mpi_library(std::uintptr_t address) { return loaded_mpi.library.contains(address); }

bool is_in_mpi_layer(std::uintptr_t address) { return loaded_mpi.layer.contains(address); }

void* find_mpi_symbol(const char* name) {
  if (void* found = dlsym(RTLD_NEXT, name)) return found;
  if (loaded_mpi.path.front() == '\0') return nullptr;
  // Python loads MPI with RTLD_LOCAL, where RTLD_NEXT does not look. The handle keeps it loaded.
  void* library = dlopen(loaded_mpi.path.data(), RTLD_LAZY | RTLD_NOLOAD);
  return library != nullptr ? dlsym(library, name) : nullptr;
}

void* find_mpi_variable(const char* name) {
  // The linker may have copied it into the program.
  void* found = dlsym(RTLD_DEFAULT, name);
  return found != nullptr ? found : find_mpi_symbol(name);
}

std::string mpi_library_version() {
  auto* get_version = reinterpret_cast<int (*)(char*, int*)>(find_mpi_symbol("PMPI_Get_library_version"));
  std::string text(16384, '\0');  // twice MPICH's MPI_MAX_LIBRARY_VERSION_STRING
  int length = 0;
  if (get_version != nullptr) get_version(text.data(), &length);
  text.resize(text.find_first_of(std::string_view(",\n\0", 3)));
  std::ranges::replace(text, '\t', ' ');
  text.erase(std::unique(text.begin(), text.end(), [](char a, char b) { return a == ' ' && b == ' '; }),
             text.end());
  return text;
}

// For `foresim doctor`.
const char* supported_libraries() FORESIM_EXPORT(foresim_record_libraries);
const char* supported_libraries() {
  if (&openmpi::abi == nullptr)
    return &mpich::abi == nullptr ? "the standard ABI" : "MPICH and the standard ABI";
  return &mpich::abi == nullptr ? "Open MPI and the standard ABI" : "Open MPI, MPICH and the standard ABI";
}

}  // namespace foresim::record
