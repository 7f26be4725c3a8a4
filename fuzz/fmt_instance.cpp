// Clang spells the name of one function otherwise than the GCC that built libfmt, so it is compiled here.
#define FMT_HEADER_ONLY
#include <fmt/format.h>

template void fmt::detail::vformat_to<char>(buffer<char>&, string_view, format_args, locale_ref);
