#include "formats/export/staged_folder.hpp"

#include <algorithm>
#include <cstdlib>
#include <cstring>

#include "errors/input_error.hpp"
#include "formats/words.hpp"

namespace foresim::formats {

StagedFolder::StagedFolder(std::filesystem::path destination) : destination_(std::move(destination)) {
  std::string name = destination_ / ".foresim-XXXXXX";
  if (::mkdtemp(name.data()) == nullptr)
    throw InputError("{}: cannot write in this folder: {}",
                     destination_.empty() ? "." : destination_.string(), std::strerror(errno));
  staged_ = name;
}

StagedFolder::~StagedFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(staged_, ignored);
}

void StagedFolder::claim_folder(const std::filesystem::path& name,
                                std::initializer_list<std::string_view> extensions) const {
  const std::filesystem::path folder = destination_ / name;
  const std::filesystem::file_status status = std::filesystem::symlink_status(folder);
  if (!std::filesystem::exists(status)) return;
  const auto is_a_ranks_file = [&](const std::filesystem::directory_entry& entry) {
    return entry.is_regular_file() && to_number<std::uint64_t>(entry.path().stem().string()) &&
           std::ranges::count(extensions, entry.path().extension().string()) > 0;
  };
  if (std::filesystem::is_directory(status) &&
      std::all_of(std::filesystem::directory_iterator(folder), {}, is_a_ranks_file)) {
    return;
  }
  throw InputError(
      "{}: the ranks' files would go here, but it holds something else; give the output another name",
      folder.string());
}

void StagedFolder::move_out(const std::filesystem::path& name) const {
  if (std::filesystem::is_directory(staged_ / name) && std::filesystem::exists(destination_ / name))
    std::filesystem::rename(destination_ / name, staged_ / (name.string() + ".replaced"));
  std::filesystem::rename(staged_ / name, destination_ / name);
}

}  // namespace foresim::formats
