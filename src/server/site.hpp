// All that foresim view serves: the page, the viewer's queries and the workbench. No route gives out a file.
#pragma once

#include "server/http.hpp"
#include "server/run_list.hpp"
#include "server/workbench/workbench.hpp"

namespace foresim::server {

class Site {
 public:
  RunList& runs() { return runs_; }
  Reply answer(const Request& request);

  // Makes the queries in progress give up.
  void stop() { queries_.stop(); }

 private:
  web::Queries queries_;
  Folder folder_;
  RunList runs_{folder_, queries_};
  Workbench workbench_{folder_, runs_};
};

}  // namespace foresim::server
