#include "api/scale.hpp"

#include "api/grown_predictions.hpp"
#include "scaling/study_findings.hpp"

namespace foresim::api {

Scaled scale(const ScaleRequest& request, Observer& observer) {
  const std::vector<platform::Platform> platforms = request.setup.load_all(request.platforms);
  const PageOutput page(request.page, Inputs{request.traces.paths}.add(request.platforms).add(platforms));
  Scaled scaled = scale(load_runs(request.traces, platforms, request.setup.options, request.parts, observer),
                        request.questions, request.parts, observer);
  page.write(scaled.findings, scaled.diagnostics);
  return scaled;
}

Scaled scale(const ScalingRuns& runs, const scaling::Questions& questions, const PartsAsked& asked,
             Observer& observer) {
  Scaled scaled{.diagnostics = runs.diagnostics};
  scaled.study = scaling::make_study(runs.studied(), questions,
                                     grower_for(runs, questions, asked, scaled.diagnostics, observer));
  scaled.study.program = runs.program;
  scaled.findings = findings_of(scaled.study);
  append(scaled.diagnostics, scaled.study.diagnostics);
  return scaled;
}

}  // namespace foresim::api
