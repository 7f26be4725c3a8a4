#include "collect/parts_folder.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <fstream>

#include "collect/command_words.hpp"
#include "collect/forwarding/markers.hpp"
#include "collect/merge.hpp"
#include "errors/input_error.hpp"
#include "files/destination.hpp"
#include "files/plain_text.hpp"
#include "trace/names.hpp"

namespace foresim::collect {
namespace {

// Ranks leave MPI_Init together, but a shared disk shows other hosts' files late.
constexpr std::chrono::seconds time_for_all_parts{5};
constexpr std::chrono::seconds time_for_any_part{30};

void sync_to_disk(const std::filesystem::path& path) {
  const int descriptor = ::open(path.c_str(), O_RDONLY | O_CLOEXEC);
  const int error = descriptor >= 0 && fsync(descriptor) == 0 ? 0 : errno;
  if (descriptor >= 0) ::close(descriptor);
  // Some file systems cannot sync a folder, and a folder may be open for writing alone.
  if (error != 0 && error != EINVAL && error != EACCES)
    throw std::system_error(error, std::generic_category(), path.string() + ": cannot write to the disk");
}

}  // namespace

PartsFolder::PartsFolder(const std::filesystem::path& output) {
  const bool is_device = is_stream(output);
  std::string pattern =
      std::filesystem::absolute(is_device ? output.filename() : output).string() + ".parts-XXXXXX";
  if (mkdtemp(pattern.data()) == nullptr)
    throw InputError("{}: cannot make a folder for the ranks' parts: {}", pattern, std::strerror(errno));
  path_ = pattern;
}

PartsFolder::~PartsFolder() {
  if (std::error_code ignored; !is_needed()) std::filesystem::remove_all(path_, ignored);
}

bool PartsFolder::has_parts() const {
  std::error_code error;
  for (std::filesystem::directory_iterator entry(path_, error), end; entry != end; entry.increment(error)) {
    if (entry->path().extension() == record::part_extension) return true;
  }
  return error && error != std::errc::no_such_file_or_directory;
}

bool PartsFolder::has_marker(const char* name) const {
  std::error_code absent;
  return std::filesystem::exists(path_ / name, absent);
}

bool PartsFolder::is_needed() const {
  return !released_ && (has_parts() || has_marker(forwarding::submitted_marker));
}

std::string PartsFolder::cause_in(const char* marker) const {
  std::string cause;
  std::getline(std::ifstream(path_ / marker), cause);
  return cause;
}

void PartsFolder::look_for_missing_ranks(std::chrono::seconds elapsed) {
  if (looked_) return;
  if (!first_part_ && has_parts()) first_part_ = elapsed;
  if (!first_part_) {
    if (elapsed < time_for_any_part || has_marker(forwarding::submitted_marker) ||
        std::exchange(said_none_, true))
      return;
    fmt::print(stderr,
               "foresim: no rank has been recorded in {} s. If the program is already past MPI_Init, it runs "
               "where the recorder does not reach, as in a container, or does not share {}\n",
               elapsed.count(), plain_line(path_.string()));
  }
  if (!first_part_ || elapsed - *first_part_ < time_for_all_parts) return;
  looked_ = true;
  std::vector<trace::Rank> missing;
  try {
    const Job job = find_job({path_});
    // A script's earlier jobs, and one that is just starting, cannot be told apart here.
    for (std::size_t rank = 0; rank < job.ranks.size() && job.jobs == 1; ++rank) {
      if (!job.ranks[rank]) missing.push_back(static_cast<trace::Rank>(rank));
    }
  } catch (const std::runtime_error&) {
    return;  // a part is being made just now, or else the merge will say what is wrong
  }
  if (!missing.empty())
    fmt::print(stderr, "foresim: the job is running, but {}: {}\n", trace::name_ranks(missing),
               no_part_found);
}

void PartsFolder::release(const std::filesystem::path& output,
                          const std::vector<std::filesystem::path>& merged, bool others_matter) {
  if (std::filesystem::is_regular_file(output)) {
    // Through /dev/stdout, say, the file may have no name.
    std::error_code nameless;
    const std::filesystem::path file = std::filesystem::canonical(output, nameless);
    sync_to_disk(output);
    if (!nameless) sync_to_disk(file.parent_path());
  }
  std::error_code ignored;
  for (const std::filesystem::path& part : merged) std::filesystem::remove(part, ignored);
  released_ = !others_matter;
}

std::string merge_command(const std::vector<std::filesystem::path>& places,
                          const std::filesystem::path& output) {
  std::string command = "foresim merge";
  for (const std::filesystem::path& place : places) command += " " + shell_word(place);
  return command + " -o " + shell_word(output);
}

}  // namespace foresim::collect
