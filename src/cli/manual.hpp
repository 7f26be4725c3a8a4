// foresim(1), written from the commands' own declarations.
#pragma once

#include <string>
#include <string_view>

namespace foresim::cli {

// In roff's man macros.
std::string manual_page(std::string_view version);

}  // namespace foresim::cli
