// The folder where the server started, which is its working directory. The page names files by their paths
// from there, and gets at nothing outside it, whether by "..", an absolute path or a symbolic link.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

namespace foresim::server {

enum class FileKind : std::uint8_t { folder, c, cpp, fortran, program, platform, trace, other };

FileKind file_kind(const std::filesystem::path& path);

struct FolderEntry {
  std::string name;
  FileKind kind = FileKind::other;
};

class Folder {
 public:
  // All that the workbench makes goes here.
  static constexpr const char* products = "foresim-workbench";

  Folder() : root_(std::filesystem::current_path()) {}

  const std::filesystem::path& root() const { return root_; }

  // The file's path from the root, spelt so that no program takes it for an option. Throws InputError unless
  // it is an ordinary file below the root.
  std::string file(const std::string& path) const;

  // Subfolders first, without hidden files, those of no use to the workbench, and links that lead outside.
  std::vector<FolderEntry> list(const std::string& path) const;

  // A path in the products' folder, which it makes. Nothing is there yet, but for a program, which replaces
  // its earlier build.
  std::string new_product(const std::string& stem, const std::string& extension) const;

 private:
  bool holds(const std::filesystem::path& path) const;
  std::filesystem::path inside(const std::string& path) const;

  std::filesystem::path root_;
};

}  // namespace foresim::server
