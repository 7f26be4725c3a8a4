// A simulated run's network, with each link coloured by how busy it was.
import { useRef } from "preact/hooks";
import type { DataSource } from "../data/source";
import type { LinkHistory, Load, Platform, SummaryQuery } from "../data/summary";
import { useAnswer } from "../data/use_answer";
import { formatBytes, formatCount, formatShare, formatTime } from "../format";
import { point } from "../timeline/shapes";
import { useWidth } from "../timeline/use_width";
import { loadedIn } from "./link_loads";

type Vertex = Platform["vertices"][number];

const listedLoads = 6;
// The colours reach at least this far, so that the busiest link of an idle network does not look hot.
const leastScale = 0.1;
const busHeight = 0.3;

function colourOf(share: number): string {
  const [low, high, part] = share < 0.5 ? ["low", "middle", 2 * share] : ["middle", "high", 2 * share - 1];
  return `color-mix(in oklab, var(--load-${high}) ${Math.min(100 * part, 100)}%, var(--load-${low}))`;
}

function describeLoad({ bytes, load }: Load): string {
  return `${formatBytes(bytes)}, busy ${formatShare(load)} of the time`;
}

function Network({
  platform: { layout, vertices, links },
  busiest,
  width,
}: {
  platform: Platform;
  busiest: number;
  width: number;
}) {
  const levels = new Set(vertices.map(({ y }) => y)).size;
  const height =
    layout === "ring" ? 360 : layout === "bus" ? 110 : Math.min(Math.max(100 * levels, 200), 480);
  const used =
    layout === "ring"
      ? Math.min(height, width)
      : layout === "grid"
        ? Math.min(width, ((height * vertices.length) / levels ** 2) * 1.4)
        : width;
  const at = ({ x, y }: Vertex) => ({ x: (width - used) / 2 + x * used, y: y * height });
  const inLevel = new Map<number, number>();
  for (const { y } of vertices) inLevel.set(y, (inLevel.get(y) ?? 0) + 1);
  const roomOf = ({ y }: Vertex) =>
    layout === "ring"
      ? (2.4 * used) / vertices.length
      : Math.min(used / (inLevel.get(y) ?? 1), (2 * height) / levels);
  const few = links.length <= 160;

  // Each direction keeps to its right. One that would run through other vertices bows out.
  const course = (from: Vertex, to: Vertex) => {
    const [a, b] = [at(from), at(to)];
    const length = Math.hypot(b.x - a.x, b.y - a.y);
    const [right, down] = [(a.y - b.y) / length, (b.x - a.x) / length];
    const skips =
      Math.abs(from.x - to.x) * (inLevel.get(from.y) ?? 1) > 1.5 || Math.abs(from.y - to.y) * levels > 1.5;
    const bows = layout === "grid" ? skips : layout === "layers" && from.y === to.y;
    const bow = bows ? Math.min(length / 5, 60) * (a.x + a.y < b.x + b.y ? -1 : 1) : 0;
    const lane = few ? 2.5 : 1;
    const beside = (x: number, y: number, by: number) => point(x + by * right, y + by * down);
    return `M${beside(a.x, a.y, lane)}Q${beside((a.x + b.x) / 2, (a.y + b.y) / 2, lane + bow)} ${beside(b.x, b.y, lane)}`;
  };
  const busCourse = () =>
    `M${point(8, busHeight * height)}H${width - 8}` +
    vertices.map((node) => `M${point(at(node).x, at(node).y)}V${busHeight * height}`).join("");

  return (
    <svg width={width} height={height} role="img" aria-label="The network, with each link's load">
      {[...links]
        .sort((a, b) => a.load - b.load || a.bytes - b.bytes)
        .map((link) => {
          const [from, to] = [vertices[link.from], vertices[link.to]];
          const name = layout === "bus" ? "bus" : `${from.name} → ${to.name}`;
          const merged =
            link.count > 1 ? ` (the busiest of ${formatCount(link.count)} links; bytes of all)` : "";
          const share = busiest > 0 ? link.load / busiest : 0;
          return (
            <path
              d={layout === "bus" ? busCourse() : course(from, to)}
              style={{
                stroke: link.bytes > 0 ? colourOf(link.load / Math.max(busiest, leastScale)) : "var(--rule)",
              }}
              stroke-width={link.bytes > 0 ? (few ? 2 + 2 * share : 1 + share) : 1}
            >
              <title>{`${name}: ${describeLoad(link)}${merged}`}</title>
            </path>
          );
        })}
      {vertices.map((vertex) => {
        const named = roomOf(vertex) >= 7 * vertex.name.length + 16;
        const size = Math.max(Math.min(0.55 * roomOf(vertex), 16), 3);
        const [across, down] = named ? [7 * vertex.name.length + 10, 22] : [size, size];
        return (
          <g
            class={vertex.isSwitch ? "switch" : "node"}
            transform={`translate(${point(at(vertex).x, at(vertex).y)})`}
          >
            <title>{vertex.name}</title>
            <rect
              x={-across / 2}
              y={-down / 2}
              width={across}
              height={down}
              rx={vertex.isSwitch ? down / 2 : 2}
            />
            {named && <text>{vertex.name}</text>}
          </g>
        );
      })}
    </svg>
  );
}

function Busiest({ kind, loads }: { kind: string; loads: Platform["busiestLinks"] }) {
  if (loads.length === 0) return null;
  return (
    <table aria-label={`Busiest ${kind}`}>
      <thead>
        <tr>
          <th>Busiest {kind}</th>
          <th>Moved</th>
          <th>Busy</th>
        </tr>
      </thead>
      <tbody>
        {loads.slice(0, listedLoads).map(({ name, bytes, load }) => (
          <tr>
            <td title={name}>{name.replace("->", "→")}</td>
            <td>{formatBytes(bytes)}</td>
            <td>{formatShare(load)}</td>
          </tr>
        ))}
      </tbody>
    </table>
  );
}

function describeScope(history: LinkHistory, { from, to, ranks }: SummaryQuery, allRanks: number): string {
  // Finer slices than this are not worth a word.
  const blurred = history.slice > (to - from) / 50 ? `, to the nearest ${formatTime(history.slice)}` : "";
  const whose = history.nodeOfRank
    ? ", from and to the nodes of the ranks in view"
    : ", and of all ranks: too many pairs of nodes talk to keep them apart";
  return `Loads are of the time in view${blurred}${ranks.size < allRanks ? whose : ""}`;
}

export function PlatformCard({
  source,
  platform: whole,
  query,
}: {
  source: DataSource;
  platform: Platform;
  query: SummaryQuery;
}) {
  const holder = useRef<HTMLDivElement>(null);
  const width = useWidth(holder);
  const { run } = query;
  const info = source.runs[run];
  const isPart = query.from > 0 || query.to < info.runtime || query.ranks.size < info.ranks;
  const asked = useAnswer(source, isPart && whole.hasHistory ? run : null, () => source.linkHistory(run));
  const history = asked.busy ? null : asked.value;
  const platform = history ? loadedIn(whole, history, query) : whole;
  const { name, description, layout, links, computeNodes, usedNodes } = platform;
  const busiest = links.reduce((most, { load }) => Math.max(most, load), 0);
  const idle = computeNodes - usedNodes;
  return (
    <figure class="platform" aria-label="Platform" aria-busy={asked.busy}>
      <figcaption>
        Platform <span class="faint">{[name, description].filter(Boolean).join(": ")}</span>
      </figcaption>
      <p class="scope faint">
        {history ? describeScope(history, query, info.ranks) : "Loads are of the whole run"}
        {isPart && !whole.hasHistory && ", since this trace does not say when its links were busy"}.
        {idle > 0 &&
          ` The job has ${formatCount(usedNodes)} of the ${formatCount(computeNodes, "node")}; ${formatCount(idle)} ${idle === 1 ? "is" : "are"} idle.`}
      </p>
      <div ref={holder}>
        {layout === "" && <p class="faint">The trace holds no picture of its network.</p>}
        {layout !== "" && width > 0 && <Network {...{ platform, busiest, width }} />}
        {layout !== "" && (
          <p class="scale faint">
            {busiest > 0 && (
              <span>
                Link busy 0% <i /> {formatShare(Math.max(busiest, leastScale))}
              </span>
            )}
            {layout !== "bus" && <span>Each direction keeps to its right</span>}
            {platform.leavesOut && <span>What has neither a rank nor traffic is left out</span>}
          </p>
        )}
      </div>
      <div>
        <Busiest kind="links" loads={platform.busiestLinks} />
        <Busiest kind={history ? "disks, of the whole run" : "disks"} loads={platform.busiestDisks} />
      </div>
    </figure>
  );
}
