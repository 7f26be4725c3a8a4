// A trace under the name that the viewer gives it.
#pragma once

#include <memory>
#include <string>

#include "trace/reader.hpp"

namespace foresim::web {

struct Run {
  std::string label;
  std::shared_ptr<trace::Reader> trace;
};

}  // namespace foresim::web
