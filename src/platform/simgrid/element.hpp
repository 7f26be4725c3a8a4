// An element of a platform file, whose attributes are read in SimGrid's units or refused with their line.
#pragma once

#include <pugixml.hpp>
#include <string>
#include <string_view>
#include <vector>

#include "units/quantities.hpp"

namespace foresim::platform::simgrid {

struct XmlFile {
  std::string_view origin;
  std::string_view text;

  std::string place(std::ptrdiff_t offset) const;  // "lab.xml:4"
};

struct Element {
  const XmlFile* file = nullptr;
  pugi::xml_node node;

  std::string_view name() const { return node.name(); }
  std::string place() const { return file->place(node.offset_debug()); }
  std::vector<Element> children() const;

  bool has(const char* attribute) const { return *node.attribute(attribute).value() != '\0'; }
  // Refuses an attribute that is not among the words of `known`.
  void allow(std::string_view known) const;

  // Those that give no default refuse a missing attribute.
  std::string text(const char* attribute) const;
  // One of `names`, whatever its letter case; the first if it is absent.
  std::string_view choice(const char* attribute, const std::vector<std::string_view>& names) const;
  std::uint32_t count(std::string_view digits, const char* attribute, std::uint32_t least) const;
  Bandwidth bandwidth(const char* attribute) const;
  Duration latency(const char* attribute) const;  // 0 if absent
  double flop_rate() const;                       // of `speed`, at the `pstate`

  [[noreturn]] void refuse(std::string_view cause) const;
};

}  // namespace foresim::platform::simgrid
