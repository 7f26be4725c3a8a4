// An option's value as a time, a size or a rate. What is wrong with it is told under the option's name.
#pragma once

#include <optional>
#include <string_view>

#include "errors/input_error.hpp"
#include "units/parse.hpp"

namespace foresim::cli {

template <typename Quantity>
Quantity quantity_of(std::string_view option, std::string_view text, Quantity (*parse)(std::string_view)) {
  try {
    return parse(text);
  } catch (const InputError& error) {
    throw InputError("{}: {}", option, error.what());
  }
}

template <typename Quantity>
std::optional<Quantity> quantity_if_given(std::string_view option, std::string_view text,
                                          Quantity (*parse)(std::string_view)) {
  return text.empty() ? std::nullopt : std::optional(quantity_of(option, text, parse));
}

}  // namespace foresim::cli
