// A place in the program's code, in one word that keeps its meaning when libraries come and go.
#pragma once

#include <cstdint>

namespace foresim::record {

class Place {
 public:
  Place() = default;
  // As with a return address, the instruction that is meant holds the byte before `offset`.
  static Place in_binary(std::uint32_t binary, std::uint64_t offset) {
    return {first_binary + binary, offset};
  }
  static Place in_script(std::uint32_t line) { return {script, line}; }

  bool is_known() const { return word_ != 0; }
  bool is_in_script() const { return word_ >> offset_bits == script; }
  std::uint32_t binary() const { return static_cast<std::uint32_t>((word_ >> offset_bits) - first_binary); }
  // In the binary, or the number of the script's line.
  std::uint64_t offset() const { return word_ & ((std::uint64_t{1} << offset_bits) - 1); }

  // That of a script's line is no address of code.
  std::uint64_t word() const { return word_; }
  bool operator==(const Place&) const = default;

 private:
  static constexpr unsigned offset_bits = 48;
  static constexpr std::uint64_t script = 0xffff;
  static constexpr std::uint64_t first_binary = 1;

  Place(std::uint64_t kind, std::uint64_t offset) : word_(kind << offset_bits | offset) {}

  std::uint64_t word_ = 0;
};

}  // namespace foresim::record
