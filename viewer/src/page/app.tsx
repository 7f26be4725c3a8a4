// The page: its heading and its tabs.
import type { ComponentChild } from "preact";
import type { DataSource } from "../data/source";
import { useAddress } from "./address";
import { AnalysisTab } from "./analysis_tab";
import { describeSize } from "./run_table";
import { useTheme } from "./theme";
import { Timelines } from "./timelines";

interface Props {
  source: DataSource;
  /** Of a served page. `look` turns to the timelines. */
  workbench?: (look: () => void) => ComponentChild;
  opensWith?: "Timeline" | "Workbench";
}

export function App({ source, workbench, opensWith = "Timeline" }: Props) {
  const { runs } = source;
  const [choices, choose] = useAddress(runs.map(({ label }) => label));
  const { dark, setDark, palette } = useTheme();
  const tabs = [...(runs.length > 0 ? ["Timeline", "Analysis"] : []), ...(workbench ? ["Workbench"] : [])];
  const wanted = choices.tab || opensWith.toLowerCase();
  const tab = tabs.find((name) => name.toLowerCase() === wanted) ?? tabs.at(0);
  const turnTo = (name: string) => name !== tab && choose({ tab: name.toLowerCase() });
  // A first run must not take the reader away from the workbench that made it.
  if (tab === "Workbench" && wanted !== "workbench") choose({ tab: "workbench" }, "page");

  const first = runs.at(0);
  const command = first?.properties.command;
  const sameProgram =
    first &&
    runs.every((run) => run.properties.command === command && describeSize(run) === describeSize(first));
  return (
    <>
      <header class="title">
        <h1>Foresim</h1>
        <nav role="tablist">
          {tabs.map((name) => (
            <button role="tab" aria-selected={name === tab} onClick={() => turnTo(name)}>
              {name}
            </button>
          ))}
        </nav>
        <p>
          {sameProgram && command && <code title={command}>{command}</code>}
          {sameProgram && <span class="faint">{describeSize(first)}</span>}
        </p>
        <button onClick={() => setDark(!dark)}>{dark ? "Light" : "Dark"}</button>
      </header>
      {tab === "Timeline" && <Timelines {...{ source, choices, choose, palette }} />}
      {tab === "Analysis" && <AnalysisTab {...{ source, choices, choose }} />}
      {workbench && (
        <main key="workbench" hidden={tab !== "Workbench"}>
          {workbench(() => turnTo("Timeline"))}
        </main>
      )}
    </>
  );
}
