// Reads the files that people write by hand, platforms and placement maps, however their editor saved them.
#pragma once

#include <string>
#include <string_view>

namespace foresim::platform {

// The whole of a small text file, without a byte-order mark and with \n for line ends.
// `what` names it in messages.
std::string read_text(const std::string& path, std::string_view what);

}  // namespace foresim::platform
