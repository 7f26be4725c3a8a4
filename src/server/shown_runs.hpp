// The runs in the viewer, by their files. Any thread may call anything.
#pragma once

#include <filesystem>
#include <map>
#include <mutex>
#include <string>

#include "web/query/queries.hpp"

namespace foresim::server {

class ShownRuns {
 public:
  explicit ShownRuns(web::Queries& queries) : queries_(queries) {}

  // The label gets a number if another run has it.
  void add(const std::string& path, web::Run run);

  // A .fsim file's run, which is added if it is not shown yet or the file has changed.
  web::Run show(const std::string& path);
  void hide(const std::string& path);

 private:
  struct Shown {
    web::Run run;
    std::filesystem::file_time_type written;
  };

  web::Run insert(const std::string& path, web::Run run);

  web::Queries& queries_;
  std::mutex mutex_;
  std::multimap<std::filesystem::path, Shown> runs_;
};

}  // namespace foresim::server
