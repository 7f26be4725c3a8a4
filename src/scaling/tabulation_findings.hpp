// A formula's values as sentences, tables and charts.
#pragma once

#include "findings/findings.hpp"
#include "scaling/tabulation.hpp"

namespace foresim::scaling {

findings::Findings findings_of(const Formula& formula, std::span<const Tabulation> tabulations);

}  // namespace foresim::scaling
