// For an output of several files. They are written in a hidden folder beside their destination, and moved out
// of it only when all are whole; an exception before that removes them.
#pragma once

#include <filesystem>
#include <initializer_list>
#include <string_view>

namespace foresim::formats {

class StagedFolder {
 public:
  explicit StagedFolder(std::filesystem::path destination);  // the folder that the files go to
  StagedFolder(const StagedFolder&) = delete;
  StagedFolder& operator=(const StagedFolder&) = delete;
  ~StagedFolder();

  const std::filesystem::path& path() const { return staged_; }

  // Throws InputError unless the destination's `name` is absent, or is a folder of an earlier export, whose
  // files are numbers with one of these extensions.
  void claim_folder(const std::filesystem::path& name,
                    std::initializer_list<std::string_view> extensions) const;
  void move_out(const std::filesystem::path& name) const;

 private:
  std::filesystem::path destination_;
  std::filesystem::path staged_;
};

}  // namespace foresim::formats
