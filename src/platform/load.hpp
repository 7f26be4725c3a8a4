// Reads a platform from a preset, a TOML file or SimGrid's XML.
#pragma once

#include <string>
#include <vector>

#include "platform/platform.hpp"

namespace foresim::platform {

struct PlatformText {
  std::string origin;  // the preset's name or the file's path
  std::string text;
};

// In the order of their names, numbers by value.
std::vector<PlatformText> presets();

// A preset's name wins over a file of that name, which ./NAME reaches.
PlatformText find_text(const std::string& preset_or_file);

// `overrides` are KEY=VALUE, as given to --set. Whatever is wrong throws InputError.
Platform load(const std::string& preset_or_file, const std::vector<std::string>& overrides = {});

// The same for a file's text; `origin` stands for its path in messages.
Platform parse(const std::string& text, const std::string& origin,
               const std::vector<std::string>& overrides = {});

}  // namespace foresim::platform
