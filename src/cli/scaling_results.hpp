// How `scale`, `study` and `formula` give their results.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "cli/scaling_runs.hpp"
#include "scaling/study.hpp"
#include "scaling/tabulation.hpp"

namespace foresim::cli {

// Of the simulated runs if there are any, and with the warnings of both the runs and the study.
scaling::Study study_of(const ScalingRuns& runs, const scaling::Questions& questions);

// The files that `study` leaves.
struct StudyFiles {
  std::string report;
  std::vector<std::string> traces;
};

void print_study(const scaling::Study& study, bool as_json, const StudyFiles* files = nullptr);
void print_tabulations_as_json(const scaling::Formula& formula,
                               std::span<const scaling::Tabulation> tabulations,
                               const std::vector<std::string>& warnings);

}  // namespace foresim::cli
