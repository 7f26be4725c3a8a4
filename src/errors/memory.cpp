#include "errors/memory.hpp"

#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>

#include "errors/input_error.hpp"

namespace foresim {

void require_memory(std::uint64_t bytes, std::string_view work) {
  rlimit allowed{};
  getrlimit(RLIMIT_AS, &allowed);
  const auto installed = static_cast<std::uint64_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
  const std::uint64_t most = std::min<std::uint64_t>(installed, allowed.rlim_cur);
  if (bytes <= most) return;
  throw InputError(
      "{} takes at least {:.1f} GB of memory, and there is {:.1f} GB; make it smaller, or use a larger "
      "machine",
      work, static_cast<double>(bytes) / 1e9, static_cast<double>(most) / 1e9);
}

}  // namespace foresim
