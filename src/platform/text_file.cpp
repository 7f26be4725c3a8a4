#include "platform/text_file.hpp"

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <fstream>

#include "errors/input_error.hpp"

namespace foresim::platform {

std::string read_text(const std::string& path, std::string_view what) {
  constexpr std::size_t longest_text = std::size_t{256} << 20U;
  std::ifstream file(path, std::ios::binary);
  std::string text;
  for (std::string piece(1U << 16U, '\0'); file && text.size() <= longest_text;) {
    file.read(piece.data(), std::ssize(piece));
    text.append(piece, 0, file.gcount());
    if (text.starts_with("\xff\xfe") || text.starts_with("\xfe\xff")) {
      throw InputError("{}: this {} is saved as UTF-16; save it as UTF-8", path, what);
    }
    if (piece.find('\0') < static_cast<std::size_t>(file.gcount())) {
      throw InputError("{}: this is not text, so it is not a {}", path, what);
    }
  }
  if (text.size() > longest_text) throw InputError("{}: a {} may hold 256 MiB at most", path, what);
  if (!file.eof()) throw InputError("{}: cannot read this {}: {}", path, what, std::strerror(errno));
  if (text.starts_with("\xef\xbb\xbf")) text.erase(0, 3);
  if (text.find('\n') != std::string::npos) std::erase_if(text, [](char letter) { return letter == '\r'; });
  std::ranges::replace(text, '\r', '\n');
  return text;
}

}  // namespace foresim::platform
