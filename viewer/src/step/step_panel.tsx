// The controls for stepping, and the list that says what each rank is doing.
import { activities } from "../data/activity";
import { markOf } from "../data/operation";
import type { CallDetails, DataSource } from "../data/source";
import { useAnswer } from "../data/use_answer";
import { formatCount, formatInstant } from "../format";
import { RunChoice } from "../page/run_choice";
import "./step.css";
import { describeTask, needsPartners } from "./task_text";
import { canStep, type Moment, type Task } from "./tasks";
import { listedRanks, type Stepping } from "./use_stepping";

interface Props {
  source: DataSource;
  drawn: number[];
  stepping: Stepping;
  ranksInView: number;
  onPick: (call: CallDetails, inGap: boolean) => void;
}

const speeds = [0.1, 0.25, 0.5, 1, 2, 4];
const sliderSteps = 1000;

function describeEvent(event: Moment["event"]): string {
  if (event === null) return "";
  const { call, entered, undone } = event;
  const mark = markOf(call);
  if (mark) return `Rank ${call.rank} ${undone ? `is about to ${mark}` : `${mark}s`} region ${call.name}`;
  const verb = undone ? (entered ? "is about to enter" : "is back in") : entered ? "enters" : "leaves";
  return `Rank ${call.rank} ${verb} ${call.name}`;
}

function TaskItem({
  source,
  run,
  task,
  moment,
  onPick,
}: Pick<Props, "source" | "onPick"> & { run: number; task: Task; moment: Moment }) {
  const { rank, index } = task.call;
  const partners = useAnswer(source, needsPartners(task, moment.time) ? [run, rank, index] : null, () =>
    source.awaited(run, { rank, index }),
  );
  const known = partners.busy ? [] : (partners.value ?? []);
  const { activity, doing, detail } = describeTask(
    task,
    moment.time,
    known,
    source.runs[run].earlyEnd?.[rank],
  );
  return (
    <li
      aria-current={moment.event?.call.rank === rank}
      aria-busy={partners.busy}
      onClick={() => onPick(task.call, task.phase === "before")}
    >
      <i style={{ background: activity === null ? "none" : `var(${activities[activity].colour})` }} />
      <span>
        <strong>Rank {rank}</strong> {doing}
      </span>
      <span class="faint" title={detail}>
        {detail}
      </span>
    </li>
  );
}

export function StepPanel({ source, drawn, stepping, ranksInView, onPick }: Props) {
  const { runs } = source;
  const { playhead, moment, playing } = stepping;
  if (playhead === null) return null;
  const { runtime, overviewOnly, earlyEnd } = runs[playhead.run];
  const can = (forth: boolean) => moment !== null && canStep(moment, forth);
  return (
    <aside class="stepping" aria-label="Step by step" aria-busy={stepping.busy && !playing}>
      <header>
        <h2>Step by step</h2>
        <RunChoice runs={runs} among={drawn} chosen={playhead.run} onChoose={stepping.switchRun} />
        <button aria-label="Stop stepping" title="Show the whole run again" onClick={stepping.finish}>
          ×
        </button>
      </header>
      {earlyEnd && <p class="early">This run ended early, at {formatInstant(runtime)}.</p>}
      <div class="buttons">
        <button onClick={stepping.rewind}>Start</button>
        <button
          aria-label="Previous event"
          title="Key: P"
          disabled={!can(false)}
          onClick={() => stepping.step(false)}
        >
          ‹ Back
        </button>
        <button class="primary" title="Key: space" onClick={stepping.togglePlay}>
          {playing ? "Pause" : "Play"}
        </button>
        <button
          aria-label="Next event"
          title="Key: N"
          disabled={!can(true)}
          onClick={() => stepping.step(true)}
        >
          Next ›
        </button>
        <select
          aria-label="Speed"
          value={stepping.speed}
          onChange={({ currentTarget }) => stepping.setSpeed(Number(currentTarget.value))}
        >
          {speeds.map((speed) => (
            <option value={speed}>{speed}×</option>
          ))}
        </select>
      </div>
      <input
        type="range"
        aria-label="Time"
        max={sliderSteps}
        value={(sliderSteps * playhead.time) / Math.max(runtime, 1)}
        onInput={({ currentTarget }) => stepping.seek((currentTarget.valueAsNumber * runtime) / sliderSteps)}
      />
      <p role="status">
        <strong>{formatInstant(Math.round(playhead.time))}</strong> {describeEvent(moment?.event ?? null)}
      </p>
      {stepping.error !== null && <p role="alert">{stepping.error}</p>}
      {overviewOnly && <p class="faint">This run's calls are left out of the report.</p>}
      <ul aria-label="Tasks">
        {moment?.tasks.map((task) => (
          <TaskItem key={task.call.rank} {...{ source, task, moment, onPick }} run={playhead.run} />
        ))}
      </ul>
      {ranksInView > listedRanks && (
        <p class="faint">
          The list and the steps follow the first {listedRanks} of the {formatCount(ranksInView)} ranks in
          view.
        </p>
      )}
    </aside>
  );
}
