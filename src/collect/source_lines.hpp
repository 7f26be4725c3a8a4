// From an address in a program or library to its functions, files and lines. It reads the binary's own
// symbols and DWARF, or debug files installed under its build id, and never the network.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "trace/definitions.hpp"

namespace foresim::collect {

struct SourceScope {
  enum class Name : std::uint8_t {
    own,
    of_enclosing_function,  // the body of a parallel region; some compilers leave it empty
    offset,                 // the binary does not say
  };

  trace::Site site;
  Name name = Name::own;
};

class SourceLines {
 public:
  explicit SourceLines(const std::string& binary);
  SourceLines(SourceLines&&) noexcept;
  ~SourceLines();

  // Of the call that returns to `address`: a function, and then those that are inlined there. Empty in the
  // stubs that lead to other libraries.
  std::vector<SourceScope> find(std::uint64_t address);

 private:
  class Binary;

  std::string file_name_;
  std::unique_ptr<Binary> binary_;  // null if it is gone
};

}  // namespace foresim::collect
