#include "server/access.hpp"

#include <absl/strings/escaping.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

#include "units/typed_text.hpp"

namespace foresim::server {
namespace {

// Any other name may be a foreign site's, made to resolve to this machine.
bool is_loopback(std::string_view host) {
  const std::size_t colon = host.find_last_not_of("0123456789");
  if (colon != std::string_view::npos && host[colon] == ':') host = host.substr(0, colon);
  return host == "127.0.0.1" || host == "localhost" || host == "[::1]";
}

// Takes as long whichever letter is wrong.
bool holds_token(std::string_view path, std::string_view token) {
  if (!path.starts_with('/')) return false;
  const std::string_view given = path.substr(1, path.find('/', 1) - 1);
  if (given.size() != token.size()) return false;
  int difference = 0;
  for (std::size_t i = 0; i < token.size(); ++i) difference |= given[i] ^ token[i];
  return difference == 0;
}

}  // namespace

std::string random_token() {
  std::string bytes(16, '\0');
  if (getentropy(bytes.data(), bytes.size()) != 0)
    throw std::system_error(errno, std::generic_category(), "cannot draw a token");
  return absl::BytesToHexString(bytes);
}

std::optional<std::string_view> refusal(const Visitor& visitor, std::string_view token) {
  const std::string host = lower_case(visitor.host);
  if (!is_loopback(host))
    return "This server answers only to 127.0.0.1 and localhost. From another machine, use an SSH tunnel.";
  if (visitor.origin && lower_case(*visitor.origin) != "http://" + host)
    return "This server does not answer other sites' pages.";
  if (!holds_token(visitor.path, token))
    return "Open the whole address that foresim view printed. Its token changes at every start.";
  return std::nullopt;
}

}  // namespace foresim::server
