#include "platform/rewriting.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "platform/load.hpp"
#include "platform/shape.hpp"

namespace foresim::platform {
namespace {

// Whether it reads the same without quotes.
bool is_plain_number(std::string_view text) {
  const auto are_digits = [](std::string_view part) {
    return !part.empty() && part.find_first_not_of("0123456789") == std::string_view::npos;
  };
  const std::string_view whole = text.substr(0, text.find('.'));
  if (text.size() > 15 || !are_digits(whole) || (whole.starts_with('0') && whole != "0")) return false;
  return whole == text || (are_digits(text.substr(whole.size() + 1)) && !text.ends_with('0'));
}

std::string in_quotes(std::string_view text) {
  std::string escaped;
  for (const unsigned char letter : text) {
    if (letter == '"' || letter == '\\') escaped += '\\';
    escaped += letter < 0x20 || letter == 0x7f ? fmt::format("\\u{:04x}", letter)
                                               : std::string(1, static_cast<char>(letter));
  }
  return '"' + escaped + '"';
}

bool is_for_another_shape(const std::string& key, const Network& network) {
  const auto takes = [&](const ShapeKind& kind) { return std::ranges::count(kind.keys, key) > 0; };
  return !takes(kind_of(network)) && std::ranges::any_of(shape_kinds(), takes);
}

}  // namespace

Value changed_document(const std::string& text, const std::string& origin,
                       const std::vector<std::string>& overrides) {
  const Platform described = parse(text, origin, overrides);
  Value document = parse_document(text, origin);
  for (const std::string& assignment : overrides) override_key(document, assignment);
  // Setting the topology or the score also drops keys.
  for (Value& section : document.items) {
    std::erase_if(section.items, [&](const Value& item) {
      if (section.key == "network") return is_for_another_shape(item.key, described.network);
      return section.key == "nodes" && item.key == "boot_id" && described.nodes.boot_id.empty();
    });
  }
  return document;
}

std::string to_file_text(const Value& document) {
  std::string loose;
  std::string sections;
  for (const Value& section : document.items) {
    if (section.type != Value::Type::table) {
      loose += fmt::format("{} = {}\n", section.key, toml_of(section));
      continue;
    }
    sections += fmt::format("\n[{}]\n", section.key);
    for (const Value& item : section.items) sections += fmt::format("{} = {}\n", item.key, toml_of(item));
  }
  return loose + sections;
}

std::string toml_of(const Value& value) {
  if (value.type == Value::Type::scalar)
    return is_plain_number(value.text) ? value.text : in_quotes(value.text);
  const bool table = value.type == Value::Type::table;
  std::vector<std::string> items;
  items.reserve(value.items.size());
  for (const Value& item : value.items) items.push_back((table ? item.key + " = " : "") + toml_of(item));
  return table ? fmt::format("{{ {} }}", fmt::join(items, ", "))
               : fmt::format("[{}]", fmt::join(items, ", "));
}

}  // namespace foresim::platform
