// Tells how a program scales: from its traces, by recording them first, or from a formula.
#pragma once

#include "api/job_folder.hpp"
#include "api/scaling_runs.hpp"
#include "api/simulation_setup.hpp"
#include "scaling/study.hpp"
#include "scaling/tabulation.hpp"

namespace foresim::api {

struct ScaleRequest {
  TraceSet traces;
  std::vector<std::string> platforms;  // if none, the traces' own times are studied
  SimulationSetup setup;
  scaling::Questions questions;
  PartsAsked parts;
  std::string page;
};

struct Scaled {
  scaling::Study study;
  findings::Findings findings;
  Diagnostics diagnostics;
};

Scaled scale(const ScaleRequest& request, Observer& observer);
Json as_json(const Scaled& scaled);

// Of runs that are loaded already.
Scaled scale(const ScalingRuns& runs, const scaling::Questions& questions, const PartsAsked& asked,
             Observer& observer);

struct StudyRequest {
  struct Size {
    double value = 1;
    std::string spelling;  // as the program gets it
  };

  Job job;  // with {p} for the ranks, and {n} for the size
  std::vector<double> ranks;
  std::vector<Size> sizes;
  std::int64_t repeats = 1;
  std::vector<std::string> platforms;
  SimulationSetup setup;
  scaling::Questions questions;
  PartsAsked parts;
  std::string folder = default_job_folder;
};

struct Studied : Scaled {
  std::string report;
  std::vector<std::string> traces;
};

Studied study(const StudyRequest& request, Observer& observer);
Json as_json(const Studied& studied);

struct FormulaRequest {
  std::string formula;
  scaling::Constants constants;  // they win over a platform's
  Bytes word{8};                 // what tw is the time of
  scaling::Grid grid;            // the traces' counts and sizes are added; an empty list gets defaults
  TraceSet traces;               // to hold it against
  std::vector<std::string> platforms;
  SimulationSetup setup;
  std::string page;
};

struct Tabulated {
  std::string formula;
  bool uses_size = false;
  std::vector<scaling::Tabulation> tabulations;  // by platform
  findings::Findings findings;
  Diagnostics diagnostics;
};

Tabulated tabulate(const FormulaRequest& request, Observer& observer);
Json as_json(const Tabulated& tabulated);

}  // namespace foresim::api
