// Reads text a line at a time through a small buffer. Any line ends will do, and a byte-order mark is
// skipped.
#pragma once

#include <fmt/core.h>

#include <algorithm>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

struct gzFile_s;

namespace foresim::formats {

class Text {
 public:
  virtual ~Text() = default;

  virtual const std::string& path() const = 0;  // for messages
  // Returns how many bytes it read, which is fewer than asked only at the end.
  virtual std::size_t read(std::uint64_t offset, std::span<char> bytes) const = 0;
};

// Holds no descriptor between reads, so that every rank of a large trace can be open at once.
class FileText final : public Text {
 public:
  explicit FileText(std::string path);  // throws InputError unless it is a regular file

  const std::string& path() const override { return path_; }
  std::size_t read(std::uint64_t offset, std::span<char> bytes) const override;

 private:
  std::string path_;
};

// A file or a pipe, compressed with gzip or not, to be read once from its start to its end.
class StreamedText final : public Text {
 public:
  explicit StreamedText(std::string path);
  StreamedText(const StreamedText&) = delete;
  StreamedText& operator=(const StreamedText&) = delete;
  ~StreamedText() override;

  const std::string& path() const override { return path_; }
  std::size_t read(std::uint64_t offset, std::span<char> bytes) const override;

 private:
  std::string path_;
  gzFile_s* file_;
};

// With all ranks open, their buffers take 4 MiB, down to half a kilobyte each.
inline std::size_t rank_buffer_size(std::size_t ranks) {
  return std::clamp<std::size_t>((std::size_t{4} << 20U) / ranks, 512, 16384);
}

enum class NulBytes : bool { refused, allowed };

class Lines {
 public:
  static constexpr std::size_t whole_file_buffer = std::size_t{1} << 17U;

  // `text` must outlive this. The buffer grows beyond `buffer_size` only for a longer line.
  explicit Lines(const Text& text, std::size_t buffer_size = whole_file_buffer,
                 NulBytes nul_bytes = NulBytes::refused);

  // The line, without its end, is valid until the next call. False after the last.
  bool next(std::string_view& line);
  std::uint64_t number() const { return number_; }  // of the line last given, from 1
  std::string place() const;                        // "run.txt:12"

  // Throws InputError for the line last given.
  template <typename... Values>
  [[noreturn]] void refuse(fmt::format_string<Values...> cause, Values&&... values) const {
    refuse_with(fmt::format(cause, std::forward<Values>(values)...));
  }

 private:
  [[noreturn]] void refuse_with(const std::string& cause) const;
  const char* find_end(const char* first, const char* last) const;
  void refill();
  void check_start(std::string_view start);

  const Text* text_;
  std::vector<char> buffer_;
  std::uint64_t offset_ = 0;  // in the text, of the first byte not yet buffered
  std::uint64_t number_ = 0;
  std::uint32_t begin_ = 0;
  std::uint32_t end_ = 0;
  NulBytes nul_bytes_;
  bool exhausted_ = false;
  bool has_returns_ = false;
  bool after_return_ = false;
};

}  // namespace foresim::formats
