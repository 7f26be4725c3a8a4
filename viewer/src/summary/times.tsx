// Where the time went: by rank and kind, by function, and by file.
import { activities, Activity } from "../data/activity";
import { overlap } from "../data/source";
import { formatBytes, formatCount, formatShare, formatTime } from "../format";
import { groupsOf } from "./groups";
import type { Summarised } from "./summary";

const barsHeight = 288;
const tallestBar = 24;
const nameHeight = 16;

function Part({ activity, share, title }: { activity: Activity; share: number; title?: string }) {
  return (
    <span
      title={title}
      style={{ width: `${100 * share}%`, background: `var(${activities[activity].colour})` }}
    />
  );
}

/** The parts of the table of runs, each with the colours that it is made of. Null is the timeline's blank. */
const kinds: { name: string; parts: [string, Activity | null][] }[] = [
  { name: "Computing", parts: [["Computing", Activity.Computing]] },
  {
    name: "Communicating",
    parts: [
      ["Messages", Activity.Message],
      ["Collectives", Activity.Collective],
      ["Other MPI", Activity.Other],
    ],
  },
  {
    name: "Waiting",
    parts: [
      ["For other ranks", Activity.Waiting],
      ["No free core", Activity.NoCore],
      ["Asleep", Activity.Asleep],
      ["Not started, or done", null],
    ],
  },
  { name: "File I/O", parts: [["File I/O", Activity.Io]] },
];

const sum = (values: number[]) => values.reduce((a, b) => a + b, 0);

function TimeByKind({ means, blank }: { means: number[]; blank: number }) {
  const timeOf = (activity: Activity | null) => (activity === null ? blank : means[activity]);
  const row = (name: string, time: number, activity?: Activity | null, indented = false) =>
    time > 0 && (
      <tr class={indented ? "part" : ""}>
        <td>
          {activity !== undefined && (
            <i
              class={activity === null ? "blank" : ""}
              style={activity === null ? {} : { background: `var(${activities[activity].colour})` }}
            />
          )}
          {name}
        </td>
        <td>{formatTime(time)}</td>
        <td>{formatShare(time / (sum(means) + blank))}</td>
      </tr>
    );
  return (
    <table aria-label="Time by kind">
      <thead>
        <tr>
          <th>Kind</th>
          <th>Mean time</th>
          <th>Share</th>
        </tr>
      </thead>
      <tbody>
        {kinds.map(({ name, parts }) =>
          parts.length === 1
            ? row(name, timeOf(parts[0][1]), parts[0][1])
            : [
                row(name, sum(parts.map(([, activity]) => timeOf(activity)))),
                parts.map(([part, activity]) => row(part, timeOf(activity), activity, true)),
              ],
        )}
      </tbody>
    </table>
  );
}

function meansOf({ query, summary }: Summarised): number[] {
  return activities.map(
    (_, activity) => sum(summary.times.map((times) => times[activity])) / query.ranks.size,
  );
}

export function TimeByRank({ runtime, ...summarised }: Summarised & { runtime: number }) {
  const { query, summary } = summarised;
  const groups = groupsOf(summarised);
  const span = overlap(query, { from: 0, to: runtime });
  const longest = Math.max(1, span, ...summary.times.map((times, at) => sum(times) / groups[at].size));
  const height = Math.min(Math.floor(barsHeight / groups.length), tallestBar);
  const namedEvery = Math.ceil(nameHeight / height);
  const means = meansOf(summarised);
  // Less is rounding, or the error of an estimate.
  const blank = span - sum(means) > span * (summary.rough ? 0.02 : 1e-9) ? span - sum(means) : 0;
  return (
    <figure aria-label="Time by rank">
      <figcaption>Time by rank</figcaption>
      <div class="rank-bars">
        {groups.map(({ name, size }, group) => (
          <div style={{ height }}>
            <span style={{ lineHeight: `${height}px` }}>{group % namedEvery === 0 && name}</span>
            <div style={{ marginBlock: height >= 12 ? 2 : 0 }}>
              {summary.times[group].map((time, activity) => {
                const title = `${size > 1 ? "Mean of ranks" : "Rank"} ${name}: ${activities[activity].name}, ${formatTime(time / size)}`;
                return time > 0 && <Part activity={activity} share={time / size / longest} title={title} />;
              })}
            </div>
          </div>
        ))}
      </div>
      <TimeByKind {...{ means, blank }} />
    </figure>
  );
}

export function Functions({ query, summary }: Summarised) {
  const between = (
    name: string,
    activity: Activity,
    time = sum(summary.times.map((times) => times[activity])),
  ) => (time > 0 ? [{ name, activity, calls: null, time, waiting: 0 }] : []);
  const functions = [
    ...between("Computing", Activity.Computing, summary.computingBetween),
    ...between("No free core", Activity.NoCore),
    ...between("Asleep", Activity.Asleep),
    ...summary.functions,
  ].sort((a, b) => b.time - a.time);
  const longest = Math.max(1, ...functions.map(({ time }) => time));
  return (
    <figure aria-label="Time by function">
      <figcaption>Time by function</figcaption>
      <div class="scrolled">
        <table>
          <thead>
            <tr>
              <th>Function or region</th>
              <th>Calls</th>
              <th title="Over the ranks in view">Mean time</th>
              <th class="bar" />
            </tr>
          </thead>
          <tbody>
            {functions.map(({ name, activity, calls, time, waiting }) => (
              <tr>
                <td title={name}>{name}</td>
                {calls === null ? (
                  <td title="Between the calls">–</td>
                ) : calls > 0 ? (
                  <td>{formatCount(Math.round(calls))}</td>
                ) : (
                  <td title="It began before this time">–</td>
                )}
                <td>{formatTime(time / query.ranks.size)}</td>
                <td class="bar" title={`Of it waiting: ${formatTime(waiting / query.ranks.size)}`}>
                  <div>
                    <Part activity={activity} share={(time - waiting) / longest} />
                    <Part activity={Activity.Waiting} share={waiting / longest} />
                  </div>
                </td>
              </tr>
            ))}
          </tbody>
        </table>
      </div>
    </figure>
  );
}

export function Files({ summary: { files, fileCount } }: Summarised) {
  if (files.length === 0) return null;
  return (
    <figure aria-label="I/O by file">
      <figcaption>
        I/O by file{" "}
        {fileCount > files.length && (
          <span class="faint">
            {files.length} of {formatCount(fileCount)}
          </span>
        )}
      </figcaption>
      <div class="scrolled">
        <table>
          <thead>
            <tr>
              <th>File</th>
              <th>Calls</th>
              <th>Read</th>
              <th>Written</th>
              <th title="Summed over the ranks in view">Time</th>
            </tr>
          </thead>
          <tbody>
            {files.map(({ name, calls, read, written, time }) => (
              <tr>
                <td class="file" title={name}>
                  <bdi>{name}</bdi>
                </td>
                <td>{formatCount(Math.round(calls))}</td>
                <td>{formatBytes(read)}</td>
                <td>{formatBytes(written)}</td>
                <td>{formatTime(time)}</td>
              </tr>
            ))}
          </tbody>
        </table>
      </div>
    </figure>
  );
}
