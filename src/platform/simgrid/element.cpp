#include "platform/simgrid/element.hpp"

#include <algorithm>
#include <charconv>
#include <map>

#include "errors/input_error.hpp"
#include "errors/suggestion.hpp"
#include "units/typed_text.hpp"

namespace foresim::platform::simgrid {
namespace {

using Units = std::map<std::string, double, std::less<>>;

Units with_prefixes(std::initializer_list<std::pair<std::string, double>> bases) {
  Units units{{"", 1}};
  for (const auto& [base, size] : bases) {
    units[base] = size;
    units["K" + base] = size * 1e3;
    double decimal = size;
    double binary = size;
    for (const char prefix : std::string_view("kMGTPEZY")) {
      units[prefix + base] = decimal *= 1000;
      units[(prefix == 'k' ? 'K' : prefix) + ("i" + base)] = binary *= 1024;
    }
  }
  return units;
}

double quantity(const Element& element, const char* attribute, std::string_view text, const Units& units,
                const char* example) {
  double number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  const auto unit = units.find(trimmed({end, text.end()}));
  if (error != std::errc{} || unit == units.end() || !std::isfinite(number * unit->second) || number < 0)
    element.refuse(fmt::format(R"({}="{}" is not a quantity such as "{}")", attribute, text, example));
  return number * unit->second;
}

}  // namespace

std::string XmlFile::place(std::ptrdiff_t offset) const {
  return fmt::format("{}:{}", origin, 1 + std::ranges::count(text.substr(0, offset), '\n'));
}

std::vector<Element> Element::children() const {
  std::vector<Element> all;
  for (const pugi::xml_node child : node.children()) {
    if (child.type() == pugi::node_element) all.push_back({file, child});
  }
  return all;
}

void Element::allow(std::string_view known) const {
  const std::vector<std::string_view> names = parts_of(known, ' ');
  for (const pugi::xml_attribute attribute : node.attributes()) {
    if (std::ranges::count(names, attribute.name()) == 0)
      refuse(
          fmt::format(R"(unknown attribute "{}"; {})", attribute.name(), suggest(attribute.name(), names)));
  }
}

std::string Element::text(const char* attribute) const {
  if (!has(attribute)) refuse(fmt::format("the attribute {} is missing", attribute));
  return node.attribute(attribute).value();
}

std::string_view Element::choice(const char* attribute, const std::vector<std::string_view>& names) const {
  if (!has(attribute)) return names.front();
  const std::string given = text(attribute);
  const auto found = std::ranges::find(names, lower_case(given), lower_case);
  if (found == names.end())
    refuse(fmt::format(R"({}="{}" is not read; {})", attribute, given, suggest(given, names)));
  return *found;
}

std::uint32_t Element::count(std::string_view digits, const char* attribute, std::uint32_t least) const {
  std::uint32_t number = 0;
  const auto [end, error] = std::from_chars(digits.begin(), digits.end(), number);
  if (error != std::errc{} || end != digits.end() || number < least)
    refuse(fmt::format(R"(in {}, "{}" is not a whole number from {})", attribute, digits, least));
  return number;
}

Bandwidth Element::bandwidth(const char* attribute) const {
  static const Units units = with_prefixes({{"Bps", 1}, {"bps", 0.125}});
  const double rate = quantity(*this, attribute, trimmed(text(attribute)), units, "125MBps");
  if (rate < 1e-3) refuse(fmt::format("{} must be above zero", attribute));
  return Bandwidth::from_bytes_per_second(rate);
}

Duration Element::latency(const char* attribute) const {
  static const Units units{{"", 1},  {"w", 604800}, {"d", 86400}, {"h", 3600},  {"m", 60},
                           {"s", 1}, {"ms", 1e-3},  {"us", 1e-6}, {"ns", 1e-9}, {"ps", 1e-12}};
  if (!has(attribute)) return {};
  const double seconds = quantity(*this, attribute, trimmed(text(attribute)), units, "50us");
  if (seconds > 86400) refuse(fmt::format("{} must be at most a day", attribute));
  return from_seconds(seconds);
}

double Element::flop_rate() const {
  static const Units units = [] {
    Units all = with_prefixes({{"f", 1}});
    double size = 1e-3;
    for (const std::string prefix : {"", "kilo", "mega", "giga", "tera", "peta", "exa"})
      all[prefix + "flops"] = size *= 1000;
    return all;
  }();
  const char* const attribute = has("power") ? "power" : "speed";  // as version 3 called it
  const std::string speed = text(attribute);
  const std::vector<std::string_view> speeds = parts_of(speed, ',');
  const double state = node.attribute("pstate").as_double();
  if (!(state >= 0 && state < static_cast<double>(speeds.size()))) refuse("pstate names none of the speeds");
  // Else a decimal comma would pass for a list.
  if (speeds.size() > 1 && speeds.front().find_first_not_of("0123456789") == std::string_view::npos &&
      speeds.back().ends_with('f'))
    refuse(fmt::format(R"(speed="{}": decimals follow a point, and a comma separates speeds)", speed));
  const double rate = quantity(*this, attribute, speeds[static_cast<std::size_t>(state)], units, "1Gf");
  if (rate == 0) refuse("speed must be above zero");
  return rate;
}

void Element::refuse(std::string_view cause) const {
  throw InputError("{}: <{}>: {}", place(), name(), cause);
}

}  // namespace foresim::platform::simgrid
