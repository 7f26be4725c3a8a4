// One key of a JSON line, read as what it should be or refused with its line. A whole number may be written
// 8.0, as pandas does in a column with gaps.
#pragma once

#include <simdjson.h>

#include <cstdint>
#include <string_view>
#include <vector>

#include "formats/lines.hpp"
#include "units/quantities.hpp"

namespace foresim::formats::json {

struct Field {
  const Lines* lines = nullptr;
  std::string_view key;
  simdjson::dom::element value;

  std::int64_t whole(std::int64_t least, std::int64_t most) const;
  double number() const;
  bool truth() const;
  std::string_view text() const;
  Bytes size() const;        // 4096, or "4KiB"
  Duration seconds() const;  // 0.002, or "2ms"

  // The enumerator, up to `last`, whose name_of() this is.
  template <typename Enumeration>
  Enumeration choice(Enumeration last) const {
    const std::string_view given = text();
    for (int number = 0; number <= static_cast<int>(last); ++number) {
      if (name_of(static_cast<Enumeration>(number)) == given) return static_cast<Enumeration>(number);
    }
    std::vector<std::string_view> names;
    for (int number = 0; number <= static_cast<int>(last); ++number)
      names.push_back(name_of(static_cast<Enumeration>(number)));
    refuse_name(given, names);
  }

  // A lone value is a list of one.
  template <typename Visit>
  void each_item(Visit visit) const {
    simdjson::dom::array items;
    if (value.get(items) != simdjson::SUCCESS) return visit(*this);
    for (const simdjson::dom::element item : items) visit(Field{lines, key, item});
  }

  // `read` returns whether it knows the key; `known` lists those for a message. A null counts as absent.
  template <typename Read>
  void each_key(std::string_view known, Read read) const {
    simdjson::dom::object object;
    if (value.get(object) != simdjson::SUCCESS) refuse("an object in { and }");
    for (const auto [name, member] : object) {
      if (!member.is_null() && !read(Field{lines, name, member})) refuse_key(name, known);
    }
  }

  [[noreturn]] void refuse(std::string_view wanted) const;
  [[noreturn]] void refuse_name(std::string_view given, const std::vector<std::string_view>& names) const;
  [[noreturn]] void refuse_key(std::string_view given, std::string_view known) const;
};

}  // namespace foresim::formats::json
