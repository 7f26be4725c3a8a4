// libotf2's errors as exceptions, and its handles as owners.
#pragma once

#include <otf2/otf2.h>

#include <memory>
#include <string>

namespace foresim::formats::otf2 {

// The tick that is 0 in the trace that an archive was written from.
inline constexpr const char* time_zero_property = "FORESIM::TIME_ZERO";

// Keeps the library from printing. Call it before anything else of libotf2's.
void catch_library_errors();
// What the library first complained of since the last call.
std::string take_library_error();
bool has_library_error();

template <auto Release>
struct Releaser {
  template <typename Handle>
  void operator()(Handle* handle) const {
    Release(handle);
  }
};

template <typename Handle, auto Release>
using Owned = std::unique_ptr<Handle, Releaser<Release>>;

}  // namespace foresim::formats::otf2
