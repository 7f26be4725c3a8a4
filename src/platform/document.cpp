#include "platform/document.hpp"

#include <toml++/toml.h>

#include <algorithm>
#include <charconv>
#include <span>

#include "errors/input_error.hpp"
#include "units/typed_text.hpp"

namespace foresim::platform {
namespace {

std::string scalar_text(const toml::node& node) {
  if (const auto* text = node.as_string()) return text->get();
  if (const auto* whole = node.as_integer()) return std::to_string(whole->get());
  if (const auto* real = node.as_floating_point()) return fmt::format("{}", real->get());
  if (const auto* truth = node.as_boolean()) return truth->get() ? "true" : "false";
  return "a date";
}

Value to_value(const toml::node& node, const std::string& origin, bool with_lines) {
  Value value;
  const auto line = node.source().begin.line;
  value.place = with_lines && line > 0 ? fmt::format("{}:{}", origin, line) : origin;
  if (const auto* table = node.as_table()) {
    value.type = Value::Type::table;
    for (const auto& [key, item] : *table) {
      value.items.push_back(to_value(item, origin, with_lines));
      value.items.back().key = key.str();
    }
  } else if (const auto* list = node.as_array()) {
    value.type = Value::Type::list;
    for (const toml::node& item : *list) value.items.push_back(to_value(item, origin, with_lines));
  } else {
    value.text = scalar_text(node);
  }
  return value;
}

std::string_view line_of(std::string_view text, std::size_t line) {
  for (; line > 1 && !text.empty(); --line)
    text.remove_prefix(std::min(text.find('\n'), text.size() - 1) + 1);
  return text.substr(0, text.find('\n'));
}

// The commonest slip is a quantity or a name without quotes, of which the parser says little of use.
std::string mend_for(std::string_view line) {
  if (line.find("\u201c") != std::string_view::npos || line.find("\u201d") != std::string_view::npos) {
    return "; use plain quotes, not curly ones";
  }
  const auto equals = line.find('=');
  if (equals == std::string_view::npos) return "; a line is either [section] or key = value";
  const std::string_view value = trimmed(line.substr(equals + 1, line.find('#') - equals - 1));
  if (value.empty() || value.size() > 60 || value.find_first_of("\"'[{") != std::string_view::npos) return "";
  if (value.find_first_not_of("0123456789.") == std::string_view::npos) return "";
  if (value.find_first_not_of("0123456789,") == std::string_view::npos) return "; decimals follow a point";
  return fmt::format("; put the value in quotes: {} = \"{}\"", trimmed(line.substr(0, equals)), value);
}

Value assigned_value(std::string_view text, const std::string& place) {
  if (text.empty()) throw InputError("{}: the value is missing; write KEY=VALUE", place);
  if (text.find_first_of("\"'[{") != 0) return {.place = place, .text = std::string(text)};
  try {
    const toml::table table = toml::parse(fmt::format("value = {}", text));
    return to_value(*table.get("value"), place, false);
  } catch (const toml::parse_error& error) {
    throw InputError("{}: {}; write the value as in a platform file", place, error.description());
  }
}

Value& child_for_override(Value& parent, std::string_view key, const std::string& place) {
  std::size_t index = 0;
  const auto [end, error] = std::from_chars(key.begin(), key.end(), index);
  const bool numbered = error == std::errc{} && end == key.end();
  if (numbered && parent.items.empty()) parent.type = Value::Type::list;
  if (parent.type == Value::Type::list) {
    if (!numbered || index > parent.items.size()) {
      throw InputError("{}: \"{}\" is a list of {}; follow it with a position from 0, as in {}.0", place,
                       parent.key, parent.items.size(), parent.key);
    }
    if (index == parent.items.size()) parent.items.push_back({.type = Value::Type::table, .place = place});
    return parent.items[index];
  }
  if (parent.type == Value::Type::scalar || key.empty()) {
    throw InputError("{}: there is no such key; write it as section.key, such as network.bandwidth", place);
  }
  const auto found = std::ranges::find(parent.items, key, &Value::key);
  if (found != parent.items.end()) return *found;
  parent.items.push_back({.type = Value::Type::table, .key = std::string(key), .place = place});
  return parent.items.back();
}

// A table that is left empty goes too.
void remove_key(Value& parent, std::span<const std::string_view> path, const std::string& place) {
  const std::size_t known = parent.items.size();
  Value& child = child_for_override(parent, path.front(), place);
  if (parent.items.size() > known)
    throw InputError("{}: the platform does not set this key; check its name", place);
  if (path.size() > 1) remove_key(child, path.subspan(1), place);
  if (path.size() == 1 || child.items.empty())
    parent.items.erase(parent.items.begin() + (&child - parent.items.data()));
}

}  // namespace

Value parse_document(std::string_view text, const std::string& origin) {
  try {
    Value document = to_value(toml::parse(text), origin, true);
    document.place = origin;
    return document;
  } catch (const toml::parse_error& error) {
    const auto line = error.source().begin.line;
    throw InputError("{}:{}: this is not TOML ({}){}", origin, line, error.description(),
                     mend_for(line_of(text, line)));
  }
}

void override_key(Value& document, const std::string& assignment) {
  const std::string place = "--set " + assignment;
  const auto equals = assignment.find('=');
  if (equals == std::string::npos) {
    throw InputError("{}: write KEY=VALUE, such as network.bandwidth=1Gbit/s", place);
  }
  const std::vector<std::string_view> path = parts_of(std::string_view(assignment).substr(0, equals), '.');
  if (path.size() > 9) throw InputError("{}: no key has so many parts", place);
  Value* target = &document;
  const std::string_view text = trimmed(std::string_view(assignment).substr(equals + 1));
  if (text == "unset") return remove_key(document, path, place);
  for (const std::string_view key : path) target = &child_for_override(*target, key, place);
  Value value = assigned_value(text, place);
  value.key = target->key;
  *target = std::move(value);
}

}  // namespace foresim::platform
