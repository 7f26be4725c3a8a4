// The legend, the overview and the timelines as one SVG that stands alone.
import { activities } from "../data/activity";
import { formatInstant } from "../format";
import { ticks } from "../timeline/axis";
import { drawColours, profileShapes } from "../timeline/colours";
import { incomingDash, markShapes } from "../timeline/marks";
import type { DrawnLane } from "../timeline/overview";
import type { Palette } from "../timeline/palette";
import { rectangle, SvgShapes, textWidth, type Outline } from "../timeline/shapes";
import { describeRuntime, hasProfile, profileHeight, rankName, type Drawn } from "../timeline/timeline";

// In pixels.
const margin = 16;
const namesWidth = 62;
const legendLine = 20;
const headingHeight = 42;
const profileGap = 6;
const laneGap = 3;
// With more rectangles than this, the colours are an image within the SVG.
const mostRectangles = 20_000;

/** Null if there would be too many. */
function colourRectangles(canvas: HTMLCanvasElement): Outline[] | null {
  const data = canvas.getContext("2d")?.getImageData(0, 0, canvas.width, canvas.height).data;
  const pixels = new Uint32Array(data?.buffer ?? new ArrayBuffer(0));
  const paths = new Map<number, string>();
  for (let at = 0, end = 1, count = 0; at < pixels.length; at = end++) {
    while (end % canvas.width > 0 && pixels[end] === pixels[at]) end++;
    if (++count > mostRectangles) return null;
    const cells = rectangle(at % canvas.width, Math.floor(at / canvas.width), end - at, 1);
    if (pixels[at] !== 0) paths.set(pixels[at], (paths.get(pixels[at]) ?? "") + cells);
  }
  return [...paths].map(([pixel, path]) => {
    const [red, green, blue, alpha] = new Uint8Array(Uint32Array.of(pixel).buffer);
    return { path, fill: `rgb(${red},${green},${blue})`, alpha: alpha < 255 ? alpha / 255 : undefined };
  });
}

function Colours({ scene, dress }: Drawn) {
  const canvas = document.createElement("canvas");
  drawColours(canvas, scene, dress.palette, dress.hidden);
  const rectangles = colourRectangles(canvas);
  return (
    <g
      transform={`scale(${scene.width / canvas.width} ${scene.rows.height / canvas.height})`}
      shape-rendering="crispEdges"
    >
      {rectangles ? (
        <SvgShapes shapes={rectangles} />
      ) : (
        <image
          href={canvas.toDataURL()}
          width={canvas.width}
          height={canvas.height}
          style="image-rendering: pixelated"
        />
      )}
    </g>
  );
}

function rowsTop({ info, scene }: Drawn): number {
  return headingHeight + (hasProfile(info, scene.rows) ? profileHeight + profileGap : 0);
}

function Run(drawn: Drawn) {
  const { info, scene, dress, playhead, notes } = drawn;
  const { palette, hidden } = dress;
  const { rows, width } = scene;
  const top = rowsTop(drawn);
  const drawnWidth = Math.max(Math.min(playhead ?? 1, 1), 0) * width;
  const { from, to, chosenRank } = scene.query;
  const stepped =
    playhead === null ? [] : [`drawn up to ${formatInstant(Math.round(from + playhead * (to - from)))}`];
  return (
    <>
      <text x={-namesWidth} y={18} font-size={14} fill={palette.ink}>
        <tspan font-weight={600}>{info.label}</tspan> {describeRuntime(info)}
      </text>
      <text x={width} y={18} text-anchor="end">
        {[...stepped, ...notes].join(" · ")}
      </text>
      {ticks(scene.query, width).map(({ x, label }) => (
        <>
          <rect x={x} y={headingHeight - 16} width={1} height={16} opacity={0.4} />
          <text x={x + 5} y={headingHeight - 4}>
            {label}
          </text>
        </>
      ))}
      {hasProfile(info, rows) && (
        <text x={-8} y={headingHeight + profileHeight / 2 + 4} text-anchor="end">
          share
        </text>
      )}
      {hasProfile(info, rows) && (
        <svg y={headingHeight} width={drawnWidth} height={profileHeight}>
          <SvgShapes shapes={profileShapes(scene, { width, height: profileHeight }, palette, hidden)} />
        </svg>
      )}
      {rows.namedRanks().map((rank) => (
        <>
          {rank === chosenRank && (
            <rect
              x={4 - namesWidth}
              y={top + rows.middle(rank) - 8}
              width={namesWidth - 8}
              height={16}
              rx={4}
              fill={palette.ink}
            />
          )}
          <text
            x={-8}
            y={top + rows.middle(rank) + 4}
            text-anchor="end"
            fill={rank === chosenRank ? palette.background : undefined}
          >
            {rankName(info, rank)}
          </text>
        </>
      ))}
      <rect y={top} width={width} height={rows.height} fill={palette.raised} />
      <svg y={top} width={drawnWidth} height={rows.height}>
        <Colours {...drawn} />
        <SvgShapes shapes={markShapes(scene, dress)} />
      </svg>
      {playhead !== null && playhead >= 0 && playhead <= 1 && (
        <rect
          class="playhead"
          x={drawnWidth}
          y={headingHeight}
          width={2}
          height={top - headingHeight + rows.height}
          fill={palette.ink}
        />
      )}
    </>
  );
}

function Lane({ shapes, height, window, width, palette }: DrawnLane & { width: number; palette: Palette }) {
  const [left, right] = [(window?.from ?? 0) * width, (window?.to ?? 1) * width];
  const outside = rectangle(0, 0, left, height) + rectangle(right, 0, width - right, height);
  const edges = rectangle(left, 0, 2, height) + rectangle(right - 2, 0, 2, height);
  return (
    <SvgShapes
      shapes={[
        { path: rectangle(0, 0, width, height), fill: palette.raised },
        ...shapes,
        ...(window
          ? [
              { path: outside, fill: palette.background, alpha: 0.62 },
              { path: edges, fill: palette.ink },
            ]
          : []),
      ]}
    />
  );
}

function legendOf({ scene, dress: { palette, hidden, path } }: Drawn): { name: string; sample: Outline }[] {
  const line = (stroke: string, width: number, dash?: number[]) => ({ path: "M0 6H13", stroke, width, dash });
  const { chosenRank, arrowGrid } = scene.query;
  const colours = activities.map(({ name }, activity) => ({
    name,
    sample: { path: rectangle(0, 0, 13, 13), fill: `rgb(${palette.activities[activity].join()})` },
  }));
  return [
    ...colours.filter((_, activity) => !hidden.includes(activity)),
    ...(chosenRank !== null && arrowGrid
      ? [
          { name: `From rank ${chosenRank}`, sample: line(palette.outgoing, 2) },
          { name: `To rank ${chosenRank}`, sample: line(palette.incoming, 2, incomingDash) },
        ]
      : []),
    ...(path ? [{ name: "Critical path", sample: line(palette.path, 3.5) }] : []),
  ];
}

export function Sheet({ timelines, lanes }: { timelines: Drawn[]; lanes: DrawnLane[] }) {
  const [{ scene, dress }] = timelines;
  const { palette } = dress;
  const width = 2 * margin + namesWidth + scene.width;
  let [x, y] = [margin, margin];
  const legend = legendOf(timelines[0]).map(({ name, sample }) => {
    const room = 32 + textWidth(name, palette.font);
    if (x + room > width) [x, y] = [margin, y + legendLine];
    x += room;
    return (
      <g transform={`translate(${x - room} ${y})`}>
        <SvgShapes shapes={[sample]} />
        <text x={18} y={10.5} fill={palette.ink}>
          {name}
        </text>
      </g>
    );
  });
  y += legendLine + laneGap;
  const overviewTop = y;
  const overview = lanes.map((lane) => {
    y += lane.height + laneGap;
    return (
      <g transform={`translate(${margin + namesWidth} ${y - lane.height - laneGap})`}>
        <Lane {...lane} width={scene.width} palette={palette} />
      </g>
    );
  });
  const overviewMiddle = (overviewTop + y) / 2;
  const runs = timelines.map((drawn) => {
    const top = y;
    y += rowsTop(drawn) + drawn.scene.rows.height + 8;
    return (
      <g transform={`translate(${margin + namesWidth} ${top})`}>
        <Run {...drawn} />
      </g>
    );
  });
  const height = y + margin;
  return (
    <svg
      width={width}
      height={height}
      viewBox={`0 0 ${width} ${height}`}
      style={{ font: palette.font }}
      fill={palette.faint}
    >
      <rect width={width} height={height} fill={palette.background} />
      {legend}
      <text x={margin + namesWidth - 8} y={overviewMiddle + 3} text-anchor="end">
        overview
      </text>
      {overview}
      {runs}
    </svg>
  );
}
