#include "server/browser.hpp"

#include <cstdlib>
#include <cstring>

#include "errors/input_error.hpp"
#include "files/staged_file.hpp"
#include "server/spawn.hpp"

namespace foresim::server {

BrowserVisit::BrowserVisit(const std::string& address) {
  std::string pattern = std::filesystem::temp_directory_path() / "foresim-view-XXXXXX";
  if (mkdtemp(pattern.data()) == nullptr) throw InputError("{}: {}", pattern, std::strerror(errno));
  folder_ = pattern;
  try {
    StagedFile page(folder_ / "open.html");
    page.write(fmt::format(R"(<!doctype html><meta http-equiv="refresh" content="0;url={0}">)"
                           R"(<title>Foresim</title><a href="{0}">Open Foresim</a>)",
                           address));
    page.commit();
    std::filesystem::permissions(page.path(), std::filesystem::perms::owner_read);
    spawn_apart({"xdg-open", page.path()}, -1);
  } catch (const std::exception&) {
    std::filesystem::remove_all(folder_);
    throw;
  }
}

BrowserVisit::~BrowserVisit() {
  std::error_code ignored;
  std::filesystem::remove_all(folder_, ignored);
}

}  // namespace foresim::server
