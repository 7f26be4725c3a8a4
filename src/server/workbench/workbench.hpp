// The workbench's routes, below api/workbench/. viewer/src/workbench/api.ts has their JSON.
#pragma once

#include <memory>
#include <string_view>

#include "server/http.hpp"
#include "server/run_list.hpp"

namespace foresim::server {

class Workbench {
 public:
  Workbench(const Folder& folder, RunList& runs);
  // Ends the programs that still run.
  ~Workbench();

  Reply answer(std::string_view route, const Request& request);

 private:
  class Routes;
  std::unique_ptr<Routes> routes_;
};

}  // namespace foresim::server
