// The report in real Chromium with the network off, on traces of real runs. `./run test` builds what they
// need; FORESIM_BUILD names another build folder, and CHROMIUM another browser.
import "./address";
import "./analysis";
import "./charts";
import "./colours";
import "./diagnostics";
import "./drawing";
import "./early_end";
import "./export";
import "./findings";
import "./firefox";
import "./flame_graph";
import "./large";
import "./names";
import "./narrow";
import "./navigation";
import "./notebook";
import "./selection";
import "./served";
import "./stepping";
import "./summaries";
import "./workbench";
