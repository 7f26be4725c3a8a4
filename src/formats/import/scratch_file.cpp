#include "formats/import/scratch_file.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <filesystem>
#include <system_error>

namespace foresim::formats {
namespace {

[[noreturn]] void fail_on_scratch() {
  throw std::system_error(errno, std::generic_category(),
                          "cannot keep the trace in a temporary file (TMPDIR chooses where)");
}

}  // namespace

ScratchFile::~ScratchFile() {
  if (descriptor_ >= 0) ::close(descriptor_);
}

std::uint64_t ScratchFile::append(std::string_view bytes) {
  const std::uint64_t offset = size_;
  write(offset, bytes);
  return offset;
}

void ScratchFile::write(std::uint64_t offset, std::string_view bytes) {
  if (descriptor_ < 0) {
    std::string name = std::filesystem::temp_directory_path() / "foresim-XXXXXX";
    descriptor_ = ::mkostemp(name.data(), O_CLOEXEC);
    if (descriptor_ < 0 || ::unlink(name.c_str()) != 0) fail_on_scratch();
  }
  size_ = std::max(size_, offset + bytes.size());
  while (!bytes.empty()) {
    const ssize_t count = ::pwrite(descriptor_, bytes.data(), bytes.size(), static_cast<off_t>(offset));
    if (count < 0) fail_on_scratch();
    bytes.remove_prefix(count);
    offset += count;
  }
}

void ScratchFile::read(std::uint64_t offset, std::span<char> bytes) const {
  const ssize_t count =
      offset < size_ ? ::pread(descriptor_, bytes.data(), bytes.size(), static_cast<off_t>(offset)) : 0;
  if (count < 0) fail_on_scratch();
  std::ranges::fill(bytes.subspan(count), 0);
}

}  // namespace foresim::formats
