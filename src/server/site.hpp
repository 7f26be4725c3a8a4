// All that foresim view serves: the page, the viewer's queries and the workbench. No route gives out a file.
#pragma once

#include "server/http.hpp"
#include "server/shown_runs.hpp"
#include "server/workbench/workbench.hpp"

namespace foresim::server {

class Site {
 public:
  ShownRuns& runs() { return runs_; }
  Reply answer(const Request& request);

  // Makes the queries in progress give up.
  void stop() { queries_.stop(); }

 private:
  web::Queries queries_;
  ShownRuns runs_{queries_};
  Workbench workbench_{runs_};
};

}  // namespace foresim::server
