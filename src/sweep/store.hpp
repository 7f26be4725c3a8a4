// The outcomes of points, a small file each, named by the point's identity. A file appears whole or not at
// all, so any number of processes on any hosts can share the folder with no lock.
#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "sweep/outcome.hpp"

namespace foresim::sweep {

inline constexpr int format_version = 1;

class Store {
 public:
  // Makes the folder, and throws InputError if it cannot be written to.
  explicit Store(const std::filesystem::path& sweep_folder);

  // A damaged file counts as none. One of a later format throws InputError.
  std::optional<Outcome> find(const std::string& identity) const;
  void put(const std::string& identity, const Outcome& outcome) const;

 private:
  std::filesystem::path folder_;
};

}  // namespace foresim::sweep
