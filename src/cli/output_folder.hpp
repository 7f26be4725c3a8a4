// The folder in which `predict` and `study` leave their traces and report.html. Earlier results stay until
// the new ones are whole, and a recording is kept whatever follows it.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "cli/command.hpp"

namespace foresim::cli {

struct JobArguments {
  std::string output = "foresim-out";
  bool json = false;
  std::vector<std::string> job;

  void declare(Arguments& arguments);
};

class OutputFolder {
 public:
  explicit OutputFolder(const JobArguments& arguments);
  OutputFolder(const OutputFolder&) = delete;
  OutputFolder& operator=(const OutputFolder&) = delete;
  // Names the recordings that are still drafts. The folders that we made go again if they are empty.
  ~OutputFolder();

  std::filesystem::path report() const { return path_ / "report.html"; }
  std::filesystem::path trace(const std::string& label) const { return path_ / (label + ".fsim"); }

  // Records into a draft, whose name no file had. Throws unless the job and its recording both finish.
  std::filesystem::path record(const std::vector<std::string>& job);
  // Gives a draft its name, in place of any earlier trace with that label.
  void keep(const std::filesystem::path& draft, const std::string& label);
  // One that an earlier command left here, if any.
  std::optional<std::string> trace_other_than(const std::vector<std::string>& paths) const;

 private:
  void remove_if_empty();

  std::filesystem::path path_;
  std::vector<std::filesystem::path> made_;  // the outermost first
  bool json_ = false;
  std::vector<std::filesystem::path> drafts_;
};

}  // namespace foresim::cli
