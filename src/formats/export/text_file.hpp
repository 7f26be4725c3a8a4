// A text output that appears whole or not at all, and the spellings that the writers share.
#pragma once

#include <fmt/core.h>

#include <iterator>
#include <string>
#include <string_view>

#include "files/staged_file.hpp"
#include "units/quantities.hpp"

namespace foresim::formats {

class TextFile {
 public:
  explicit TextFile(const std::filesystem::path& path) : file_(path) {}

  template <typename... Values>
  void print(fmt::format_string<Values...> text, Values&&... values) {
    write(text, fmt::make_format_args(values...));
  }
  void commit();

 private:
  void write(fmt::string_view text, fmt::format_args values);

  StagedFile file_;
  std::string held_;
};

// `time` in `unit`, a power of ten, with all its digits and at least one after the point: "0.0025".
std::string decimal(Duration time, Duration unit = std::chrono::seconds{1});

// In quotes. Bytes that are not UTF-8 become U+FFFD.
std::string json_text(std::string_view text);

}  // namespace foresim::formats
