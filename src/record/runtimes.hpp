// The libraries that serve a program's language. What happens in them belongs to the code that called them.
#pragma once

#include <algorithm>
#include <array>
#include <string_view>

namespace foresim::record {

// Calls of MPI and on files come through these.
inline bool passes_calls_on(std::string_view file) {
  static constexpr std::array names{"libmpi_",     "libmpich",  "libmpifort",       "libmpicxx",
                                    "libgfortran", "libifcore", "libstdc++",        "libc++",
                                    "libc.so",     "libc-2.",   "libforesim_record"};
  return std::ranges::any_of(names, [&](const char* name) { return file.starts_with(name); });
}

inline bool is_runtime(std::string_view file) {
  static constexpr std::array names{"libm.so",     "libm-2.",  "libmvec",    "libimf",   "libsvml",
                                    "libintlc",    "libgcc_s", "libpthread", "ld-linux", "ld-2.",
                                    "linux-vdso",  "libgomp",  "libomp",     "libiomp",  "libmpi.so",
                                    "libopen-pal", "libffi"};
  return passes_calls_on(file) ||
         std::ranges::any_of(names, [&](const char* name) { return file.starts_with(name); });
}

}  // namespace foresim::record
