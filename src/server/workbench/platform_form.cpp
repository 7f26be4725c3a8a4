#include "server/workbench/platform_form.hpp"

#include <absl/strings/str_join.h>
#include <absl/strings/str_replace.h>

#include <algorithm>

#include "errors/input_error.hpp"
#include "platform/cluster.hpp"
#include "platform/document.hpp"
#include "platform/load.hpp"
#include "platform/shape.hpp"
#include "platform/simgrid/xml.hpp"

namespace foresim::server {
namespace {

using platform::Value;

std::string toml_of(const Value& value) {
  if (value.type == Value::Type::scalar) {
    const bool whole = !value.text.empty() && value.text.size() < 18 && !value.text.starts_with('0') &&
                       value.text.find_first_not_of("0123456789") == std::string::npos;
    if (whole) return value.text;
    return '"' + absl::StrReplaceAll(value.text, {{"\\", "\\\\"}, {"\"", "\\\""}, {"\n", "\\n"}}) + '"';
  }
  const bool table = value.type == Value::Type::table;
  const std::string items = absl::StrJoin(value.items, ", ", [&](std::string* out, const Value& item) {
    *out += (table ? item.key + " = " : "") + toml_of(item);
  });
  return table ? "{ " + items + " }" : "[" + items + "]";
}

void flatten(const Value& table, const std::string& prefix, std::map<std::string, std::string>& values) {
  for (const Value& item : table.items) {
    if (item.type == Value::Type::table) {
      flatten(item, prefix + item.key + ".", values);
    } else {
      values[prefix + item.key] = item.type == Value::Type::scalar ? item.text : toml_of(item);
    }
  }
}

// As --set network.topology does.
bool is_for_another_shape(const std::string& key, const platform::Network& network) {
  const auto takes = [&](const platform::ShapeKind& kind) { return std::ranges::count(kind.keys, key) > 0; };
  return !takes(platform::kind_of(network)) && std::ranges::any_of(platform::shape_kinds(), takes);
}

std::string counted(std::size_t count, const std::string& one, const std::string& many) {
  return fmt::format("{} {}", count, count == 1 ? one : many);
}

}  // namespace

PlatformForm::PlatformForm(const Folder& folder, const std::string& base, std::vector<std::string> settings)
    : folder_(folder), base_(base), settings_(std::move(settings)) {
  if (std::ranges::count(platform::presets(), base, &platform::PlatformText::origin) == 0) {
    base_ = folder.file(base);
    if (file_kind(base_) != FileKind::platform)
      throw InputError("{}: choose a preset, a .toml file or SimGrid's .xml", base);
  }
  if (absl::StrJoin(settings_, "").find('\0') != std::string::npos)
    throw InputError("a setting holds a zero byte; remove it");
  text_ = platform::find_text(base_).text;
}

std::map<std::string, std::string> PlatformForm::base_values() const {
  std::map<std::string, std::string> values;
  if (platform::Platform zoned; platform::simgrid::is_xml(text_)) {
    flatten(platform::simgrid::read_xml(text_, base_, zoned), "", values);
    values["network.topology"] = zoned.network.topology;
  } else {
    flatten(platform::parse_document(text_, base_), "", values);
  }
  return values;
}

std::string PlatformForm::check(int ranks) const {
  const platform::Platform described = platform::parse(text_, base_, settings_);
  if (!described.placement.map.empty()) folder_.file(described.placement.map);
  const std::size_t used = platform::lay_out(described, ranks).nodes.size();
  const platform::NodeId nodes = platform::fixed_node_count(described).value_or(used);
  const auto shape = platform::make_shape_with_servers(described, nodes);
  return fmt::format("{} on {} and {} ({})", counted(ranks, "rank", "ranks"), counted(nodes, "node", "nodes"),
                     counted(shape->switch_count(), "switch", "switches"), shape->description());
}

std::vector<std::string> PlatformForm::options() const {
  std::vector<std::string> words{"--platform", base_};
  for (const std::string& setting : settings_) words.insert(words.end(), {"--set", setting});
  return words;
}

std::string PlatformForm::as_file() const {
  if (platform::simgrid::is_xml(text_))
    throw InputError(
        "{}: a .toml file cannot hold SimGrid's routes; keep this one, and give changes with --set", base_);
  const platform::Platform described = platform::parse(text_, base_, settings_);
  Value document = platform::parse_document(text_, base_);
  for (const std::string& setting : settings_) platform::override_key(document, setting);

  std::string loose;
  std::string sections;
  for (const Value& section : document.items) {
    if (section.type != Value::Type::table) {
      loose += fmt::format("{} = {}\n", section.key, toml_of(section));
      continue;
    }
    sections += fmt::format("\n[{}]\n", section.key);
    for (Value item : section.items) {
      if (section.key == "network" && is_for_another_shape(item.key, described.network)) continue;
      // A map's path counts from the platform file.
      if (section.key == "placement" && item.key == "map")
        item.text = "../" + folder_.file(described.placement.map);
      sections += fmt::format("{} = {}\n", item.key, toml_of(item));
    }
  }
  return fmt::format("# Made in the workbench from {}.\n{}{}", toml_of({.text = base_}), loose, sections);
}

}  // namespace foresim::server
