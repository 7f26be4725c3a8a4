// A study as sentences, tables and charts.
#pragma once

#include "findings/findings.hpp"
#include "scaling/study.hpp"

namespace foresim::scaling {

findings::Findings findings_of(const Study& study);

// A few plain sentences.
std::string verdict_on(const PlatformStudy& platform, const Curve& curve);

}  // namespace foresim::scaling
