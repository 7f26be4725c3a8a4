#include <algorithm>
#include <cstring>
#include <filesystem>
#include <map>

#include "errors/input_error.hpp"
#include "errors/suggestion.hpp"
#include "platform/load.hpp"
#include "platform/text_file.hpp"
#include "units/typed_text.hpp"

namespace foresim::platform {

std::map<std::string_view, std::string_view> preset_files();  // platforms/*.toml, embedded by the build

std::vector<PlatformText> presets() {
  std::vector<PlatformText> all;
  for (const auto& [file, text] : preset_files()) {
    all.push_back({std::string(file.substr(0, file.rfind('.'))), std::string(text)});
  }
  std::ranges::sort(all, [](const PlatformText& a, const PlatformText& b) {
    return strverscmp(a.origin.c_str(), b.origin.c_str()) < 0;
  });
  return all;
}

PlatformText find_text(const std::string& preset_or_file) {
  const std::vector<PlatformText> all = presets();
  std::error_code ignored;  // reading the file says what is wrong with it
  const bool is_file = std::filesystem::exists(preset_or_file, ignored);
  std::vector<std::string_view> names;
  for (const PlatformText& preset : all) {
    if (preset.origin == (is_file ? preset_or_file : lower_case(preset_or_file))) return preset;
    names.emplace_back(preset.origin);
  }
  if (!is_file && preset_or_file.find_first_of("/.") == std::string::npos) {
    throw InputError("\"{}\" is neither a preset nor a file; {}", preset_or_file,
                     suggest(preset_or_file, names));
  }
  return {preset_or_file, read_text(preset_or_file, "platform file")};
}

}  // namespace foresim::platform
