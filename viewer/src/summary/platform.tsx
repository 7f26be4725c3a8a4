// A simulated run's network, with each link coloured by how busy it was.
import { useRef } from "preact/hooks";
import type { Load, Platform } from "../data/summary";
import { formatBytes, formatCount, formatShare } from "../format";
import { point } from "../timeline/shapes";
import { useWidth } from "../timeline/use_width";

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
  return `${formatBytes(bytes)}, busy ${formatShare(load)} of the run`;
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
    <table>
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

export function PlatformCard({ platform }: { platform: Platform }) {
  const holder = useRef<HTMLDivElement>(null);
  const width = useWidth(holder);
  const { description, layout, links, idleNodes } = platform;
  const busiest = links.reduce((most, { load }) => Math.max(most, load), 0);
  return (
    <figure class="platform" aria-label="Platform">
      <figcaption>
        Platform <span class="faint">{description && `${description}; `}loads are of the whole run</span>
      </figcaption>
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
            {idleNodes > 0 && <span>{formatCount(idleNodes, "idle node")} left out</span>}
          </p>
        )}
      </div>
      <div>
        <Busiest kind="links" loads={platform.busiestLinks} />
        <Busiest kind="disks" loads={platform.busiestDisks} />
      </div>
    </figure>
  );
}
