// The Analysis tab: what `foresim analyze` finds in one of the runs.
import type { DataSource } from "../data/source";
import { useAnswer } from "../data/use_answer";
import { FindingsView } from "../findings/findings_view";
import type { Choices, Choose } from "./address";
import { RunChoice } from "./run_choice";

export function AnalysisTab({
  source,
  choices,
  choose,
}: {
  source: DataSource;
  choices: Choices;
  choose: Choose;
}) {
  const { runs } = source;
  const run = choices.run < runs.length ? choices.run : 0;
  const { value, error, busy } = useAnswer(source, run, () => source.analysis(run), {
    isRough: ({ findings, failure }) => findings === null && failure === null,
  });
  const failure = error ?? value?.failure ?? null;
  const findings = busy ? null : value?.findings;
  return (
    <main class="analysis" aria-busy={!findings && failure === null}>
      <header class="section">
        <h2>Analysis of {runs.length === 1 && runs[run].label}</h2>
        <RunChoice
          runs={runs}
          among={[...runs.keys()]}
          chosen={run}
          onChoose={(chosen) => choose({ run: chosen })}
        />
        <button disabled={!findings} onClick={() => choose({ tab: "timeline", criticalPath: true })}>
          Show the critical path on the timeline
        </button>
      </header>
      {findings && <FindingsView findings={findings} />}
      {findings && (
        <p class="faint">
          <code>foresim analyze</code> can also look at one region or time, or try another platform.
        </p>
      )}
      {failure !== null && <p role="alert">This run cannot be analysed: {failure}.</p>}
      {!findings && failure === null && (
        <p>
          <label>
            Reading the run <progress value={value?.progress ?? 0} />
          </label>
        </p>
      )}
    </main>
  );
}
