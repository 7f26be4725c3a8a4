// What the findings of a study and of a formula have in common.
#pragma once

#include <string>

#include "findings/findings.hpp"
#include "scaling/isoefficiency.hpp"

namespace foresim::scaling {

inline const findings::Quantity ranks_axis{"Ranks", findings::Unit::number, true};
inline const findings::Quantity size_axis{"Size", findings::Unit::number, true};
inline const findings::Quantity runtime_axis{"Runtime", findings::Unit::seconds, true};
inline const findings::Quantity speedup_axis{"Speed-up", findings::Unit::number, true};
inline const findings::Quantity efficiency_axis{"Efficiency", findings::Unit::fraction};

std::string as_time(double seconds);
std::string as_percent(double fraction);
std::string as_number(double number);
std::string as_ranks(double count);  // "1 rank", "16 ranks"

// Dashed, from a speed-up of 1 at `fewest` ranks.
findings::Series ideal_speedup(double fewest, double most);

void add_isoefficiency(findings::Section& section, const Isoefficiency& isoefficiency);

}  // namespace foresim::scaling
