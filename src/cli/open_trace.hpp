// The TRACE argument of any command.
#pragma once

#include <functional>
#include <memory>
#include <string>

#include "cli/command.hpp"
#include "files/staged_file.hpp"
#include "trace/reader.hpp"

namespace foresim::cli {

// Declares --from.
void declare_trace_format(Arguments& arguments, std::string& format);

// What `write` puts into a temporary file, which no name refers to by the time that this returns.
std::unique_ptr<trace::Reader> temporary_trace(const std::function<void(StagedFile&)>& write);

// The viewer cannot wait for a large file's check, and finds damage as it reads.
enum class Check : std::uint8_t { whole, if_quick };

// A trace in any format, checked for damage, with its links and totals. One that is not a .fsim is converted
// into a temporary one.
std::unique_ptr<trace::Reader> open_finished(const std::string& path, const std::string& format,
                                             Check check = Check::whole);

}  // namespace foresim::cli
