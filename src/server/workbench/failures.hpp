// Why a step failed and what to do about it, as far as its output and its trace tell.
#pragma once

#include <string>

#include "server/workbench/plans.hpp"

namespace foresim::server {

std::string explain_failure(const Plan& plan, int status, const std::string& output);

}  // namespace foresim::server
