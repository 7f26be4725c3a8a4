// The -o of a command that prints its findings, and can also write them as a page.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "cli/command.hpp"
#include "errors/input_error.hpp"
#include "files/staged_file.hpp"

namespace foresim::cli {

struct PageArgument {
  std::string path;

  void declare(Arguments& arguments) {
    arguments.add("-o,--output", "FILE.html", &path, "Also write the result as a page, with charts",
                  Need::optional);
  }

  // Null if no page is wanted. Throws InputError rather than replace a trace or a platform.
  std::unique_ptr<StagedFile> open(const std::vector<std::string>& traces,
                                   const std::vector<std::string>& platforms) const {
    if (path.empty()) return nullptr;
    refuse_to_overwrite(path, traces);
    refuse_to_overwrite(path, platforms);
    // As after `-o *.fsim`, where the first trace has become the output.
    if (path.ends_with(".fsim"))
      throw InputError("{}: -o writes a page; give it a name such as report.html", path);
    return std::make_unique<StagedFile>(path);
  }
};

}  // namespace foresim::cli
