// Starts a program without a shell, in a session of its own, with nothing on its input and none of the
// server's sockets.
#pragma once

#include <sys/types.h>

#include <string>
#include <vector>

namespace foresim::server {

// Its output and errors go to the descriptor `output`, or nowhere if that is negative. Throws InputError if
// it cannot be started.
pid_t spawn_apart(std::vector<std::string> command, int output);

}  // namespace foresim::server
