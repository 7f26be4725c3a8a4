// What the scripts in packaging/ ask with `foresim --complete WORD...` when the user presses Tab.
#pragma once

#include <string>
#include <vector>

namespace foresim::cli {

// `words` follow "foresim", and the last is the one being typed, which may be empty. The answer's first line
// is what the shell should offer by itself: files, folders, job or nothing. Each further line is a word that
// fits, a tab, and its meaning.
std::string completions_for(std::vector<std::string> words);

}  // namespace foresim::cli
