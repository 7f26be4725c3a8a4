// The totals of what the timeline shows, for one run.
import { useMemo } from "preact/hooks";
import { RankSet } from "../data/rank_set";
import type { DataSource, RunInfo } from "../data/source";
import type { RangeSummary, SummaryQuery } from "../data/summary";
import { useAnswer } from "../data/use_answer";
import { formatCount, formatInstant, formatShare } from "../format";
import { RunChoice } from "../page/run_choice";
import { clamp } from "../timeline/view";
import { FlameGraph } from "./flame_graph";
import { Matrix, Sizes } from "./messages";
import { PlatformCard } from "./platform";
import "./summary.css";
import { Files, Functions, TimeByRank } from "./times";

interface Props {
  source: DataSource;
  drawn: number[];
  query: SummaryQuery;
  onChooseRun: (run: number) => void;
}

export interface Summarised {
  query: SummaryQuery;
  summary: RangeSummary;
}

// In milliseconds. The timeline goes first while the reader is moving.
const restBeforeAsking = 250;

/** The totals leave out MPI_Init and MPI_Finalize, and so does a summary of any part of the runtime. */
function inRuntime(query: SummaryQuery, { runtime }: RunInfo): SummaryQuery {
  const [from, to] = [Math.max(query.from, 0), Math.min(query.to, runtime)];
  return to - from >= 1 ? { ...query, from, to } : query;
}

export function Summary({ source, drawn, query: wanted, onChooseRun }: Props) {
  const { run } = wanted;
  const info = source.runs[run];
  const whole = info.overviewOnly === true;
  const query = whole
    ? { run, from: 0, to: info.runtime, ranks: RankSet.all(info.ranks) }
    : inRuntime(wanted, info);
  const { value, error, busy } = useAnswer(
    source,
    query,
    async (full): Promise<Summarised> => ({ query, summary: await source.summary(query, full) }),
    { delay: restBeforeAsking, isRough: ({ summary }) => summary.rough },
  );
  const simulated = info.provenance === "simulated";
  const platform = useAnswer(source, simulated ? run : null, async () => ({
    run,
    platform: await source.platform(run),
  })).value;
  // The page redraws at each frame of a zoom, and these only with a new answer.
  const cards = useMemo(
    () =>
      value && (
        <div class="cards">
          <TimeByRank {...value} runtime={source.runs[value.query.run].runtime} />
          <Functions {...value} />
          <Matrix {...value} />
          <Sizes {...value} />
          <Files {...value} />
          {platform?.run === value.query.run && (
            <PlatformCard source={source} platform={platform.platform} query={value.query} />
          )}
          <FlameGraph {...value} tree={source.runs[value.query.run].callTree} />
        </div>
      ),
    [value, platform],
  );

  const span = [query.from, query.to]
    .map((time) => formatInstant(Math.round(clamp(time, info.extent.from, info.extent.to))))
    .join(" to ");
  return (
    <section class={busy ? "summary stale" : "summary"} aria-label="Summary">
      <header class="section">
        <h2>Summary of {whole ? "the whole run" : "what is in view"}</h2>
        <RunChoice runs={source.runs} among={drawn} chosen={run} onChoose={onChooseRun} />
        <span class="faint">
          {span}, {formatCount(query.ranks.size, "rank")}
          {info.earlyEnd && "; the run ended early"}
          {value?.summary.rough &&
            `; estimated from ${formatShare(value.summary.shareRead)} of the calls, while all are counted`}
        </span>
      </header>
      {error !== null && <p role="alert">{error}</p>}
      {cards}
    </section>
  );
}
