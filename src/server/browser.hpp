// Opens an address in the user's browser. Every user of a machine can read its command lines, so the browser
// is given a file that only we can read, which leads on to the address.
#pragma once

#include <filesystem>
#include <string>

namespace foresim::server {

class BrowserVisit {
 public:
  // Throws InputError if no browser can be started. The file lasts as long as this object.
  explicit BrowserVisit(const std::string& address);
  BrowserVisit(const BrowserVisit&) = delete;
  BrowserVisit& operator=(const BrowserVisit&) = delete;
  ~BrowserVisit();

 private:
  std::filesystem::path folder_;
};

}  // namespace foresim::server
