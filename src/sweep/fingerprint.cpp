#include "sweep/fingerprint.hpp"

#include <xxhash.h>

#include <cstring>
#include <fstream>
#include <memory>

#include "errors/input_error.hpp"

namespace foresim::sweep {
namespace {

std::string in_hexadecimal(XXH128_hash_t hash) {
  return fmt::format("{:016x}{:016x}", hash.high64, hash.low64);
}

}  // namespace

std::string fingerprint_of(const std::vector<std::string>& texts) {
  std::string all;
  for (const std::string& text : texts) all += fmt::format("{}:{}", text.size(), text);
  return in_hexadecimal(XXH3_128bits(all.data(), all.size()));
}

std::string fingerprint_of_file(const std::filesystem::path& path) {
  const std::unique_ptr<XXH3_state_t, decltype(&XXH3_freeState)> state(XXH3_createState(), XXH3_freeState);
  XXH3_128bits_reset(state.get());
  std::ifstream file(path, std::ios::binary);
  for (std::string piece(1U << 18U, '\0'); file;) {
    file.read(piece.data(), std::ssize(piece));
    XXH3_128bits_update(state.get(), piece.data(), file.gcount());
  }
  if (!file.eof()) throw InputError("{}: cannot read this file: {}", path.string(), std::strerror(errno));
  return in_hexadecimal(XXH3_128bits_digest(state.get()));
}

}  // namespace foresim::sweep
