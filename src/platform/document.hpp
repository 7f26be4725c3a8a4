// A platform file's keys and values after --set, each with the place that gave it. This reads TOML,
// and rewriting.cpp writes it.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace foresim::platform {

struct Value {
  enum class Type : std::uint8_t { scalar, list, table };

  Type type = Type::scalar;
  std::string key;    // within a table
  std::string place;  // "lab.toml:4" or "--set seed=2"
  std::string text;   // of a scalar, whether or not it was quoted
  std::vector<Value> items;
};

Value parse_document(std::string_view text, const std::string& origin);

// `assignment` is KEY=VALUE. A number in KEY picks from a list, counting from 0. The value "unset" removes
// the key.
void override_key(Value& document, const std::string& assignment);

}  // namespace foresim::platform
