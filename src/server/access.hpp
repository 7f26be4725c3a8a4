// Who may use the server. It runs programs as its user, on machines that others share, so every address
// starts with a secret token. The token is never in a cookie, which a browser would also send to other users'
// servers on other ports of the same host.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace foresim::server {

// 128 bits from the kernel, in hexadecimal.
std::string random_token();

struct Visitor {
  std::string path;
  std::string host;
  std::optional<std::string> origin;
};

// Why the request is turned away, if it is. The host's port is free, since an SSH tunnel changes it.
std::optional<std::string_view> refusal(const Visitor& visitor, std::string_view token);

}  // namespace foresim::server
