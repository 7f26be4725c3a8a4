// For work that cannot tell how far it is. While this lives, a terminal shows what is being done and for how
// long. Work that ends at once shows nothing, and so does a pipe.
#pragma once

#include <string>
#include <thread>

namespace foresim::cli {

class Activity {
 public:
  explicit Activity(const std::string& doing);

 private:
  std::jthread ticker_;
};

template <typename Work>
auto while_showing(const std::string& doing, Work work) {
  const Activity activity(doing);
  return work();
}

}  // namespace foresim::cli
