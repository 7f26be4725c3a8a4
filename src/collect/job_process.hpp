// Runs the job's launcher and waits for it. Ctrl-C, SIGTERM and SIGHUP end the job and not us, so that what
// it recorded can still be merged.
#pragma once

#include <map>
#include <string>
#include <vector>

namespace foresim::collect {

enum class JobOutput : bool { standard_output, standard_error };

// Returns its exit status, or 128 more than the signal that killed it. `variables` are added to our own
// environment. Throws InputError if it cannot be started.
int run_job(const std::vector<std::string>& command, const std::map<std::string, std::string>& variables,
            JobOutput where);

// The SIGINT, SIGTERM or SIGHUP that came while a job ran, or 0.
int interruption();

}  // namespace foresim::collect
