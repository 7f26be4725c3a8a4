// Why a step failed and what to do about it, as far as its output tells.
#pragma once

#include <string>

#include "server/workbench/plans.hpp"

namespace foresim::server {

std::string explain_failure(StepKind kind, int status, const std::string& output);

}  // namespace foresim::server
