// What Linux says of the machine that this runs on. Header-only: the recorder and the probe use it too.
#pragma once

#include <array>
#include <cstdio>
#include <string>
#include <vector>

namespace foresim::trace {

// Empty if there is no such file.
inline std::string first_line_of(const std::string& path) {
  std::array<char, 4096> line{};
  if (std::FILE* file = std::fopen(path.c_str(), "re")) {
    if (std::fgets(line.data(), line.size(), file) == nullptr) line[0] = '\0';
    std::fclose(file);
  }
  const std::string text = line.data();
  return text.substr(0, text.find('\n'));
}

// The same for all processes under one running kernel. Empty if it is hidden.
inline std::string boot_id() { return first_line_of("/proc/sys/kernel/random/boot_id"); }

inline std::string folder_of_cpu(int cpu) { return "/sys/devices/system/cpu/cpu" + std::to_string(cpu); }

// The nearest first.
inline std::vector<std::string> folders_of_caches(const std::string& cpu_folder) {
  std::vector<std::string> folders;
  for (;;) {
    std::string folder = cpu_folder + "/cache/index" + std::to_string(folders.size());
    if (first_line_of(folder + "/level").empty()) return folders;
    folders.push_back(std::move(folder));
  }
}

}  // namespace foresim::trace
