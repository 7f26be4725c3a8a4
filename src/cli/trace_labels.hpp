// What a trace is called among the others of a command line.
#pragma once

#include <algorithm>
#include <filesystem>
#include <string>
#include <vector>

namespace foresim::cli {

// The file's name alone, unless another trace shares it.
inline std::string label_among(const std::filesystem::path& path, const std::vector<std::string>& paths) {
  const auto namesakes = std::ranges::count_if(
      paths, [&](const std::filesystem::path& other) { return other.stem() == path.stem(); });
  return (namesakes == 1 && path.has_stem() ? path.stem() : path).string();
}

}  // namespace foresim::cli
