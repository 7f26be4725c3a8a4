#include "platform/section.hpp"

#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>

#include <algorithm>
#include <charconv>

#include "errors/input_error.hpp"
#include "errors/suggestion.hpp"
#include "units/parse.hpp"
#include "units/typed_text.hpp"

namespace foresim::platform {
namespace {

std::uint64_t whole_number(std::string_view typed, std::uint64_t least, std::uint64_t most) {
  std::string text(typed);
  std::erase_if(text, [](char letter) { return letter == '_'; });
  std::uint64_t number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc{} || *end != '\0' || number < least || number > most) {
    throw InputError("\"{}\" cannot be; give a whole number from {} to {}", typed, least, most);
  }
  return number;
}

double real_number(const std::string& text, double least, double most) {
  double number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  const std::string_view rest(end);
  const bool percentage = rest == "%" || rest == " %";
  if (percentage) number /= 100;
  if (error != std::errc{} || !(percentage || rest.empty()) || !(number >= least && number <= most)) {
    throw InputError("\"{}\" cannot be; give a number from {} to {}", text, least, most);
  }
  return number;
}

std::vector<std::string> split_at(const std::string& text, const char* separators) {
  return absl::StrSplit(absl::StrReplaceAll(text, {{" ", ""}}), absl::ByAnyChar(separators));
}

}  // namespace

Section::Section(const Value& table, std::string name)
    : table_(&table), name_(std::move(name)), place_(table.place) {}

const Value* Section::find(std::string_view key) const {
  const auto found = std::ranges::find(table_->items, key, &Value::key);
  return found == table_->items.end() ? nullptr : &*found;
}

const Value* Section::take(std::string_view key) {
  if (std::ranges::find(known_, key) == known_.end()) known_.push_back(key);
  return find(key);
}

std::string Section::path_of(std::string_view key) const {
  return fmt::format("{}{}{}", name_, name_.empty() || key.empty() ? "" : ".", key);
}

template <typename Target, typename Parse>
bool Section::read_scalar(std::string_view key, Target& target, Parse parse) {
  const Value* value = take(key);
  if (value == nullptr) return false;
  if (value->type != Value::Type::scalar) refuse(key, "this takes one value, not a list or a section");
  try {
    target = parse(value->text);
  } catch (const InputError& error) {
    refuse(key, error.what());
  }
  return true;
}

bool Section::read(std::string_view key, std::string& target) {
  return read_scalar(key, target, [](const std::string& text) { return text; });
}

bool Section::read(std::string_view key, bool& target) { return choose(key, target, {"false", "true"}); }
bool Section::read(std::string_view key, Duration& target) {
  return read_scalar(key, target, parse_duration);
}
bool Section::read(std::string_view key, Bytes& target) { return read_scalar(key, target, parse_bytes); }
bool Section::read(std::string_view key, Bandwidth& target) {
  return read_scalar(key, target, parse_bandwidth);
}

bool Section::read(std::string_view key, double& target, double (*parse)(std::string_view)) {
  return read_scalar(key, target, parse);
}

bool Section::read(std::string_view key, double& target, double least, double most) {
  return read_scalar(key, target, [&](const std::string& text) { return real_number(text, least, most); });
}

bool Section::read(std::string_view key, std::uint64_t& target) {
  return read_scalar(key, target, [](const std::string& text) { return whole_number(text, 0, UINT64_MAX); });
}

bool Section::read(std::string_view key, std::uint32_t& target, std::uint32_t least, std::uint32_t most) {
  return read_scalar(key, target, [&](const std::string& text) { return whole_number(text, least, most); });
}

bool Section::read(std::string_view key, std::vector<std::string>& target) {
  const Value* value = take(key);
  if (value == nullptr) return false;
  target.clear();
  if (value->type == Value::Type::scalar) target = split_at(value->text, ",");
  for (const Value& item : value->items) {
    if (value->type == Value::Type::table || item.type != Value::Type::scalar) break;
    target.push_back(item.text);
  }
  if (target.empty() || target.size() < value->items.size()) refuse(key, "give a list of values, in [ ]");
  return true;
}

bool Section::read(std::string_view key, std::vector<std::uint32_t>& target, std::uint32_t least,
                   std::uint32_t most) {
  std::vector<std::string> texts;
  if (!read(key, texts)) return false;
  if (texts.size() == 1) texts = split_at(texts[0], "xX");
  target.clear();
  try {
    for (const std::string& text : texts) target.push_back(whole_number(text, least, most));
  } catch (const InputError& error) {
    refuse(key, error.what());
  }
  return true;
}

std::optional<std::size_t> Section::choice(std::string_view key, const std::vector<std::string_view>& names) {
  std::string typed;
  if (!read(key, typed)) return std::nullopt;
  const auto found =
      std::ranges::find_if(names, [&](std::string_view name) { return same_name(typed, name); });
  if (found == names.end()) refuse(key, fmt::format("\"{}\" is unknown; {}", typed, suggest(typed, names)));
  return found - names.begin();
}

Section Section::section(std::string_view key) {
  static const Value absent{.type = Value::Type::table};
  const Value* value = take(key);
  if (value != nullptr && value->type != Value::Type::table) {
    refuse(key, fmt::format("this is a section; write [{}], and its keys below it", path_of(key)));
  }
  Section inner(value != nullptr ? *value : absent, path_of(key));
  inner.place_ = place(key);
  return inner;
}

std::vector<Section> Section::sections(std::string_view key) {
  const Value* value = take(key);
  if (value == nullptr) return {};
  if (value->type == Value::Type::table) return {Section(*value, path_of(key))};
  std::vector<Section> inner;
  for (const Value& item : value->items) {
    if (item.type == Value::Type::table) inner.emplace_back(item, path_of(key));
  }
  if (value->type == Value::Type::scalar || inner.size() < value->items.size()) {
    refuse(key, fmt::format("this is a list of sections; write [[{}]] above each one's keys", path_of(key)));
  }
  return inner;
}

std::vector<std::string_view> Section::keys() const {
  std::vector<std::string_view> keys;
  for (const Value& item : table_->items) keys.emplace_back(item.key);
  return keys;
}

const std::string& Section::place(std::string_view key) const {
  const Value* value = find(key);
  return value != nullptr ? value->place : place_;
}

void Section::refuse(std::string_view key, std::string_view cause_and_mend) const {
  throw InputError("{}: {}: {}", place(key), path_of(key), cause_and_mend);
}

void Section::finish() const {
  for (const Value& item : table_->items) {
    if (std::ranges::find(known_, item.key) != known_.end()) continue;
    const std::string mend = suggest(item.key, known_);
    if (item.type == Value::Type::table) {
      throw InputError("{}: unknown section [{}]; {}", item.place, path_of(item.key), mend);
    }
    if (name_.empty()) {
      throw InputError("{}: unknown key \"{}\" outside any section; name its section, or {}", item.place,
                       item.key, mend);
    }
    throw InputError("{}: unknown key \"{}\" in [{}]; {}", item.place, item.key, name_, mend);
  }
}

}  // namespace foresim::platform
