// The sections of a .fsim file as bytes: each field in order, numbers as varints, and strings and lists
// after their length. Unpacking throws Damage.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "trace/layout.hpp"
#include "trace/summary.hpp"

namespace foresim::trace {

using Directory = std::vector<layout::Section>;
using StretchCounts = std::vector<std::uint64_t>;  // by rank

// For Definitions, Summary, NetworkMap, EarlyEnd, Directory and StretchCounts.
template <typename Content>
std::string pack(const Content& content);

template <typename Content>
Content unpack(std::string_view bytes);

template <>
std::string pack(const Definitions& content);
template <>
std::string pack(const Summary& content);
template <>
std::string pack(const NetworkMap& content);
template <>
NetworkMap unpack(std::string_view bytes);
template <>
Definitions unpack(std::string_view bytes);
template <>
Summary unpack(std::string_view bytes);

}  // namespace foresim::trace
