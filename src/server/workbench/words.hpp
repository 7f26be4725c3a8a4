// Between a line as typed and a program's arguments. Only quotes and backslashes mean what they do in a
// shell.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace foresim::server {

// `what` names the line in the InputError for a quote that is left open.
std::vector<std::string> split_words(std::string_view line, std::string_view what);

// A line that gives a shell exactly these words.
std::string as_command_line(const std::vector<std::string>& words);

}  // namespace foresim::server
