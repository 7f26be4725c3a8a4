#include "formats/export/text_file.hpp"

#include <nlohmann/json.hpp>

namespace foresim::formats {

void TextFile::write(fmt::string_view text, fmt::format_args values) {
  fmt::vformat_to(std::back_inserter(held_), text, values);
  if (held_.size() < 1U << 16U) return;
  file_.write(held_);
  held_.clear();
}

void TextFile::commit() {
  file_.write(held_);
  file_.commit();
}

std::string decimal(Duration time, Duration unit) {
  std::string text = time < Duration::zero() ? "-" : "";
  time = std::chrono::abs(time);
  text += std::to_string(time / unit);
  // The unit's own digit holds the fraction's leading zeros, and gives its place to the point.
  std::string fraction = std::to_string((unit + time % unit).count());
  fraction.front() = '.';
  fraction.resize(std::max<std::size_t>(fraction.find_last_not_of('0') + 1, 2), '0');
  return text + fraction;
}

std::string json_text(std::string_view text) {
  return nlohmann::json(text).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

}  // namespace foresim::formats
