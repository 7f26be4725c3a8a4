#include "web/findings_report.hpp"

#include <fmt/core.h>

#include "findings/json.hpp"
#include "web/bundle.hpp"

namespace foresim::web {

void write_findings_report(const findings::Findings& findings, StagedFile& file) {
  file.write(page_head);
  file.write(fmt::format(R"(<style>{}</style>
<script type="application/json" id="findings-alone">{}</script>
<script>{}</script>
)",
                         viewer_style(), findings::to_json_text(findings), viewer_script()));
  file.commit();
}

}  // namespace foresim::web
