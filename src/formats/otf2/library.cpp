#include "formats/otf2/library.hpp"

#include <fmt/core.h>

#include <array>
#include <cstdio>
#include <utility>

namespace foresim::formats::otf2 {
namespace {

thread_local std::string first_library_error;

OTF2_ErrorCode keep_error(void* /*data*/, const char* /*file*/, std::uint64_t /*line*/,
                          const char* /*function*/, OTF2_ErrorCode code, const char* format, va_list values) {
  if (code <= OTF2_SUCCESS || !first_library_error.empty()) return code;
  std::array<char, 1024> detail{};
  if (format != nullptr) std::vsnprintf(detail.data(), detail.size(), format, values);
  first_library_error = fmt::format("{} ({})", OTF2_Error_GetDescription(code), detail.data());
  return code;
}

}  // namespace

void catch_library_errors() {
  OTF2_Error_RegisterCallback(keep_error, nullptr);
  first_library_error.clear();
}

std::string take_library_error() { return std::exchange(first_library_error, {}); }

bool has_library_error() { return !first_library_error.empty(); }

}  // namespace foresim::formats::otf2
