// The exported MPI functions, and the choice of ABI at the first call of any of them.
//
// Each has its MPI_ and its PMPI_ name, because Fortran bindings call the latter. Each name forwards to
// the next of the same name, so another profiling tool still sees the call; what that tool or the MPI
// library then calls is nested, and passes straight through.
#include <link.h>

#include <algorithm>

#include "record/mpi_abi.hpp"
#include "record/recorder.hpp"
#include "record/startup.hpp"

namespace foresim::record {
namespace {

constexpr const char* version_function = "PMPI_Get_library_version";

// Python loads MPI with RTLD_LOCAL, where RTLD_NEXT does not look.
void* privately_loaded_mpi() {
  std::vector<std::string> paths;
  dl_iterate_phdr(
      [](dl_phdr_info* object, std::size_t, void* data) {
        const std::string_view path = object->dlpi_name;
        if (path.substr(path.rfind('/') + 1).starts_with("libmpi"))
          static_cast<std::vector<std::string>*>(data)->emplace_back(path);
        return 0;
      },
      &paths);
  for (const std::string& path : paths) {
    void* library = dlopen(path.c_str(), RTLD_LAZY | RTLD_NOLOAD);
    if (library != nullptr && dlsym(library, version_function) != nullptr) return library;
  }
  return nullptr;
}

bool is_of_mpich_family(std::string_view version) {
  static constexpr std::array names{"MPICH", "MVAPICH", "Intel(R) MPI"};
  return std::ranges::any_of(names,
                             [&](const char* name) { return version.find(name) != std::string_view::npos; });
}

Abi choose_abi(Recorder& recorder) {
  const std::string version = mpi_library_version();
  Abi (*built)() = nullptr;
  if (version.find("Open MPI") != std::string::npos) built = openmpi::abi;
  if (is_of_mpich_family(version)) built = mpich::abi;
  if (built != nullptr && built().bind()) return built();
  recorder.stop(version.empty() ? "its MPI library does not give its version"
                                : "the recorder was built without the headers of " + version);
  return {.handle = [](Recorder&, Invocation& invocation) { return invocation.forward(); }};
}

[[gnu::noinline]] MpiFunction find_next(const char* name, std::atomic<MpiFunction>& remembered) {
  start_recording();
  if (void* found = find_mpi_symbol(name)) return remembered = reinterpret_cast<MpiFunction>(found);
  say({"the program called ", name, ", which no MPI library that it has loaded provides"});
  return [](auto...) { return 1; };
}

[[gnu::noinline]] int dispatch(Invocation& invocation) {
  Recorder* recorder = Recorder::for_this_call();
  if (recorder == nullptr) return invocation.forward();
  static const Abi abi = choose_abi(*recorder);
  return abi.handle(*recorder, invocation);
}

enum FunctionPlace : std::size_t {
#define FORESIM_MPI(prefix, name, ...) place_of_##prefix##name,
#include "record/mpi_calls.def"
};

}  // namespace

void* find_mpi_symbol(const char* name) {
  if (void* found = dlsym(RTLD_NEXT, name)) return found;
  void* library = privately_loaded_mpi();
  return library != nullptr ? dlsym(library, name) : nullptr;
}

void* find_mpi_variable(const char* name) {
  // The linker may have copied it into the program.
  void* found = dlsym(RTLD_DEFAULT, name);
  return found != nullptr ? found : find_mpi_symbol(name);
}

std::string mpi_library_version() {
  auto* get_version = reinterpret_cast<int (*)(char*, int*)>(find_mpi_symbol(version_function));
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
  if (openmpi::abi == nullptr) return "MPICH";
  return mpich::abi == nullptr ? "Open MPI" : "Open MPI and MPICH";
}

// NOLINTBEGIN(bugprone-macro-parentheses): the parameters are pieces of declarations
#define FORESIM_LIST_0(type)
#define FORESIM_LIST_1(type) type a
#define FORESIM_LIST_2(type) FORESIM_LIST_1(type), type b
#define FORESIM_LIST_3(type) FORESIM_LIST_2(type), type c
#define FORESIM_LIST_4(type) FORESIM_LIST_3(type), type d
#define FORESIM_LIST_5(type) FORESIM_LIST_4(type), type e
#define FORESIM_LIST_6(type) FORESIM_LIST_5(type), type f
#define FORESIM_LIST_7(type) FORESIM_LIST_6(type), type g
#define FORESIM_LIST_8(type) FORESIM_LIST_7(type), type h
#define FORESIM_LIST_9(type) FORESIM_LIST_8(type), type i
#define FORESIM_LIST_10(type) FORESIM_LIST_9(type), type j
#define FORESIM_LIST_11(type) FORESIM_LIST_10(type), type k
#define FORESIM_LIST_12(type) FORESIM_LIST_11(type), type l
#define FORESIM_LIST_13(type) FORESIM_LIST_12(type), type m

#define FORESIM_MPI_SYMBOL(symbol, place, arity)                                  \
  int wrap_##symbol(FORESIM_LIST_##arity(Word)) FORESIM_EXPORT(symbol);           \
  int wrap_##symbol(FORESIM_LIST_##arity(Word)) {                                 \
    static constinit std::atomic<MpiFunction> next = nullptr;                     \
    Invocation invocation(place, next, FORESIM_CALLER, {FORESIM_LIST_##arity()}); \
    if (invocation.next == nullptr) invocation.next = find_next(#symbol, next);   \
    return dispatch(invocation);                                                  \
  }
// NOLINTEND(bugprone-macro-parentheses)

#define FORESIM_MPI(prefix, name, arity, ...)                      \
  FORESIM_MPI_SYMBOL(prefix##name, place_of_##prefix##name, arity) \
  FORESIM_MPI_SYMBOL(P##prefix##name, place_of_##prefix##name, arity)
#include "record/mpi_calls.def"

}  // namespace foresim::record
