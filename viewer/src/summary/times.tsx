// Where the time went: by rank and kind, by function, and by file.
import { activities, Activity } from "../data/activity";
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

export function TimeByRank(summarised: Summarised) {
  const { query, summary } = summarised;
  const groups = groupsOf(summarised);
  const longest = Math.max(
    1,
    ...summary.times.map((times, at) => times.reduce((a, b) => a + b) / groups[at].size),
  );
  const height = Math.min(Math.floor(barsHeight / groups.length), tallestBar);
  const namedEvery = Math.ceil(nameHeight / height);
  const means = activities.map(
    (_, activity) => summary.times.reduce((sum, times) => sum + times[activity], 0) / query.ranks.size,
  );
  const all = means.reduce((a, b) => a + b);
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
      <table aria-label="Time by kind">
        <thead>
          <tr>
            <th>Kind</th>
            <th>Mean time</th>
            <th>Share</th>
          </tr>
        </thead>
        <tbody>
          {means.map(
            (time, activity) =>
              time > 0 && (
                <tr>
                  <td>
                    <i style={{ background: `var(${activities[activity].colour})` }} />
                    {activities[activity].name}
                  </td>
                  <td>{formatTime(time)}</td>
                  <td>{formatShare(time / all)}</td>
                </tr>
              ),
          )}
        </tbody>
      </table>
    </figure>
  );
}

export function Functions({ query, summary: { functions } }: Summarised) {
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
                {calls > 0 ? (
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
