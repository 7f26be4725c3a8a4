#include "trace/stored_file.hpp"

#include <fcntl.h>
#include <unistd.h>
#include <zstd.h>

#include <cstring>

namespace foresim::trace {

StoredFile::StoredFile(const std::filesystem::path& path) : name_(path.string()) {
  std::error_code error;
  size_ = std::filesystem::file_size(path, error);
  if (error) throw InputError("{}: cannot read: {}", name_, error.message());
  descriptor_ = ::open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor_ < 0) throw InputError("{}: cannot read: {}", name_, std::strerror(errno));
}

StoredFile::~StoredFile() { ::close(descriptor_); }

void StoredFile::read(layout::Extent extent, std::string& bytes) const {
  require(extent.offset <= size_ && extent.length <= size_ - extent.offset, "it points past its own end");
  bytes.resize(extent.length);
  for (std::size_t done = 0; done < bytes.size();) {
    const ssize_t got =
        ::pread(descriptor_, &bytes[done], bytes.size() - done, static_cast<off_t>(extent.offset + done));
    if (got < 0 && errno == EINTR) continue;
    require(got > 0, "a part of it cannot be read");
    done += static_cast<std::size_t>(got);
  }
}

FrameReader::FrameReader(const StoredFile& file) : file_(file), unpacker_(ZSTD_createDCtx(), ZSTD_freeDCtx) {}

void FrameReader::read(layout::Extent extent, std::string& content) {
  file_.read(extent, frame_);
  const auto length = ZSTD_getFrameContentSize(frame_.data(), frame_.size());
  require(length <= layout::max_unpacked_size, "a block has no valid header");
  content.resize(length);
  require(
      ZSTD_decompressDCtx(unpacker_.get(), content.data(), length, frame_.data(), frame_.size()) == length,
      "a block fails its checksum");
}

}  // namespace foresim::trace
