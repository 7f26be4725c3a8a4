#include "formats/lines.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include <cerrno>
#include <cstring>

#include "errors/input_error.hpp"

namespace foresim::formats {
namespace {

// Above an alltoallv's line for a million ranks.
constexpr std::size_t longest_line = std::size_t{64} << 20U;

}  // namespace

FileText::FileText(std::string path) : path_(std::move(path)) {
  struct stat status {};
  if (::stat(path_.c_str(), &status) != 0) throw InputError("{}: {}", path_, std::strerror(errno));
  if (!S_ISREG(status.st_mode)) throw InputError("{}: this is not a regular file; save it as one", path_);
}

std::size_t FileText::read(std::uint64_t offset, std::span<char> bytes) const {
  const int descriptor = ::open(path_.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) throw InputError("{}: {}", path_, std::strerror(errno));
  const ssize_t count = ::pread(descriptor, bytes.data(), bytes.size(), static_cast<off_t>(offset));
  const int cause = errno;
  ::close(descriptor);
  if (count < 0) throw InputError("{}: {}", path_, std::strerror(cause));
  return count;
}

StreamedText::StreamedText(std::string path) : path_(std::move(path)), file_(gzopen(path_.c_str(), "rbe")) {
  if (file_ == nullptr) throw InputError("{}: {}", path_, std::strerror(errno));
}

StreamedText::~StreamedText() { gzclose(file_); }

std::size_t StreamedText::read(std::uint64_t /*offset*/, std::span<char> bytes) const {
  const std::size_t count = gzfread(bytes.data(), 1, bytes.size(), file_);
  int error = Z_OK;
  const char* const cause = gzerror(file_, &error);  // begins with the path
  if (error != Z_OK) throw InputError("{}", cause);
  return count;
}

Lines::Lines(const Text& text, std::size_t buffer_size, NulBytes nul_bytes)
    : text_(&text), buffer_(buffer_size), nul_bytes_(nul_bytes) {}

bool Lines::next(std::string_view& line) {
  while (true) {
    if (after_return_ && begin_ < end_) {
      if (buffer_[begin_] == '\n') ++begin_;
      after_return_ = false;
    }
    const char* const first = buffer_.data() + begin_;
    const char* const last = buffer_.data() + end_;
    const char* const stop = find_end(first, last);
    if (stop == last && !exhausted_) {
      refill();
      continue;
    }
    if (first == last) return false;
    line = {first, stop};
    after_return_ = stop != last && *stop == '\r';
    begin_ = std::min<std::uint32_t>(begin_ + line.size() + 1, end_);
    ++number_;
    return true;
  }
}

std::string Lines::place() const { return fmt::format("{}:{}", text_->path(), number_); }

void Lines::refuse_with(const std::string& cause) const {
  if (number_ == 0) throw InputError("{}: the file is empty", text_->path());
  throw InputError("{}: {}", place(), cause);
}

const char* Lines::find_end(const char* first, const char* last) const {
  if (has_returns_) return std::find_if(first, last, [](char c) { return c == '\n' || c == '\r'; });
  const void* const found = std::memchr(first, '\n', last - first);
  return found == nullptr ? last : static_cast<const char*>(found);
}

void Lines::refill() {
  std::memmove(buffer_.data(), buffer_.data() + begin_, end_ - begin_);
  end_ -= begin_;
  begin_ = 0;
  if (end_ == buffer_.size()) {
    if (end_ >= longest_line) throw InputError("{}:{}: a line may hold 64 MiB", text_->path(), number_ + 1);
    buffer_.resize(2 * buffer_.size());
  }
  const std::span<char> room = std::span(buffer_).subspan(end_);
  const std::string_view fresh(room.data(), text_->read(offset_, room));
  exhausted_ = fresh.size() < room.size();
  has_returns_ = fresh.find('\r') != std::string_view::npos;
  end_ += fresh.size();
  if (offset_ == 0) check_start(fresh);
  offset_ += fresh.size();
}

void Lines::check_start(std::string_view start) {
  if (start.starts_with("\xff\xfe") || start.starts_with("\xfe\xff")) {
    throw InputError("{}: this is saved as UTF-16; save it as UTF-8", text_->path());
  }
  if (nul_bytes_ == NulBytes::refused && start.substr(0, 512).find('\0') != std::string_view::npos) {
    throw InputError("{}: this is not text; unpack it if it is compressed, or check --from", text_->path());
  }
  if (start.starts_with("\xef\xbb\xbf")) begin_ = 3;
}

}  // namespace foresim::formats
