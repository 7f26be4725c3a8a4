// What stands over a timeline's colours: the lines between rows and calls, labels, arrows, the critical path
// and the selection.
import { activities, Activity } from "../data/activity";
import { labelsOf } from "../data/call_tree";
import type { Block, CriticalPath, Interval, Message } from "../data/source";
import type { Pictured } from "./colours";
import type { Palette } from "./palette";
import type { Rows } from "./rows";
import { point, rectangle, textWidth, type Shape } from "./shapes";
import { clamp } from "./view";

export interface Scene extends Pictured {
  rows: Rows;
  width: number;
}

export interface Highlight extends Interval {
  rank: number;
  messages: Message[];
}

export interface Dress {
  palette: Palette;
  /** The activities that are left blank. */
  hidden: number[];
  highlight: Highlight | null;
  path: CriticalPath | null;
}

interface ArrowStyle {
  colour: string;
  width: number;
  alpha: number;
  dash?: number[];
}

export const incomingDash = [5, 3];

/** From the longest to the shortest. A call's bare name goes only on its widest part. */
function labelsFor({ call, region, mainFunction }: Block, activity: Activity, widest: boolean): string[] {
  const doing = activities[activity].name.toLowerCase();
  if (call === null) {
    if (region === null) return [...(activity === Activity.Computing ? labelsOf(mainFunction) : []), doing];
    return [`${doing} in ${region}`, activity === Activity.Computing ? region : doing];
  }
  const full =
    activity === Activity.Waiting || activity === Activity.Computing ? `${doing} in ${call}` : call;
  return widest ? [full, call, call.replace(/^MPI_/, "")] : [full];
}

class Marks {
  private readonly palette: Palette;

  constructor(
    private readonly scene: Scene,
    private readonly dress: Dress,
  ) {
    this.palette = dress.palette;
  }

  private x(time: number): number {
    const { query, width } = this.scene;
    return ((time - query.from) / (query.to - query.from)) * width;
  }

  private visibleX(time: number): number {
    return clamp(this.x(time), 0, this.scene.width);
  }

  separators(): Shape[] {
    const { rows, width, picture } = this.scene;
    const { rowHeight } = rows;
    const gap = rowHeight >= 20 ? 4 : rowHeight >= 12 ? 2 : rowHeight >= 5 ? 1 : 0;
    const betweenRows = Array.from({ length: gap > 0 ? rows.count + 1 : 0 }, (_, row) =>
      rectangle(0, row * rowHeight - Math.floor(gap / 2), width, gap),
    );
    const betweenBlocks = picture.blocks.map(({ rank, parts }) => {
      const right = this.x(parts[parts.length - 1].to);
      return right < width - 1 ? rectangle(Math.round(right) - 1, rows.top(rank), 1, rowHeight) : "";
    });
    const fill = this.palette.background;
    return [
      { path: betweenRows.join(""), fill },
      { path: betweenBlocks.join(""), fill, alpha: 0.6 },
    ];
  }

  labels(block: Block): Shape[] {
    const { palette } = this;
    const parts = block.parts.filter(({ activity }) => !this.dress.hidden.includes(activity));
    const room = ({ from, to }: Interval) => this.visibleX(to) - this.visibleX(from);
    const widest = Math.max(...parts.map(room));
    return parts.flatMap((part) => {
      const text = labelsFor(block, part.activity, room(part) === widest).find(
        (label) => room(part) > 24 && textWidth(label, palette.font) + 10 <= room(part),
      );
      if (text === undefined) return [];
      return {
        text,
        x: this.visibleX(part.from) + room(part) / 2,
        y: this.scene.rows.middle(block.rank) + 0.5,
        fill: palette.labels[part.activity],
        halo: `rgb(${palette.activities[part.activity].join()})`,
      };
    });
  }

  /** A rim of the background's colour keeps an arrow visible on every activity. */
  arrows(messages: Message[], { colour, width, alpha, dash }: ArrowStyle): Shape[] {
    const parts = messages.map((message) => this.arrow(message, 3 + 3 * width));
    const [lines, heads] = [parts.map(([line]) => line).join(""), parts.map(([, head]) => head).join("")];
    const rim = { stroke: this.palette.background, alpha: alpha * (width > 1 ? 0.85 : 0.5) };
    return [
      { path: lines, ...rim, width: width + 1.5 },
      { path: heads, ...rim, width: 1.5 },
      { path: lines, stroke: colour, width, alpha, dash },
      { path: heads, fill: colour, alpha },
    ];
  }

  private arrow(message: Message, headLength: number): [line: string, head: string] {
    const { rows, width } = this.scene;
    const [x0, y0] = [this.x(message.from), rows.middle(message.sender.rank)];
    const [x1, y1] = [this.x(message.to), rows.middle(message.receiver.rank)];
    const length = Math.hypot(x1 - x0, y1 - y0);
    if (length < 2 || x1 < -1 || x0 > width + 1) return ["", ""];
    // At a deep zoom the ends lie further out than a canvas's single precision reaches.
    const at = (x: number) => point(x, y0 + ((y1 - y0) * (x - x0)) / (x1 - x0));
    const start = `M${x0 < -10 ? at(-10) : point(x0, y0)}`;
    if (x1 > width + 10) return [`${start}L${at(width + 10)}`, ""];
    const head = Math.min(headLength, length / 2) / length;
    const [dx, dy] = [(x1 - x0) * head, (y1 - y0) * head];
    const barb = (side: number) => point(x1 - dx - side * dy, y1 - dy + side * dx);
    return [`${start}L${point(x1 - dx / 2, y1 - dy / 2)}`, `M${point(x1, y1)}L${barb(0.4)}L${barb(-0.4)}z`];
  }

  /** Under each stretch, and across to the next unless those lines would hide the rows. */
  criticalPath(path: CriticalPath): Shape[] {
    const { rows, query } = this.scene;
    const lower = rows.fitsText ? rows.rowHeight / 2 - 4 : 0;
    const along: string[] = [];
    const across: string[] = [];
    let last: { x: number; y: number } | undefined;
    for (const [rank, from, to] of path.stretches) {
      if (to < query.from || from > query.to) continue;
      const shown = rows.ranks.has(rank);
      const [left, right, y] = [
        this.visibleX(from),
        this.visibleX(to),
        rows.middle(rank) + (shown ? lower : 0),
      ];
      if (last && last.y !== y) across.push(`M${point(last.x, last.y)}L${point(left, y)}`);
      if (shown) along.push(`M${point(Math.min(left, right - 1), y)}L${point(right, y)}`);
      last = { x: right, y };
    }
    const crowded = across.length > this.scene.width / 8;
    return [
      { path: crowded ? "" : across.join(""), stroke: this.palette.path, width: 1.25, alpha: 0.9 },
      { path: along.join(""), stroke: this.palette.background, width: 5.5 },
      { path: along.join(""), stroke: this.palette.path, width: 3.5 },
    ];
  }

  outline({ rank, from, to }: Highlight): Shape[] {
    const { rows, width } = this.scene;
    if (!rows.ranks.has(rank)) return [];
    const left = clamp(this.x(from), -9, width + 9) - 1;
    const right = clamp(this.x(to), -9, width + 9) + 1;
    const height = Math.max(rows.rowHeight - 2, 4);
    const path = rectangle(left, rows.middle(rank) - height / 2, right - left, height);
    return [
      { path, stroke: this.palette.background, width: 4 },
      { path, stroke: this.palette.ink, width: 2 },
    ];
  }
}

export function markShapes(scene: Scene, dress: Dress): Shape[] {
  const { palette, highlight, path } = dress;
  const { messages, blocks } = scene.picture;
  const { chosenRank } = scene.query;
  const marks = new Marks(scene, dress);
  const outgoing = messages.filter(({ sender }) => sender.rank === chosenRank);
  const incoming = messages.filter(
    ({ sender, receiver }) => receiver.rank === chosenRank && sender.rank !== chosenRank,
  );
  const others = messages.filter(
    ({ sender, receiver }) => sender.rank !== chosenRank && receiver.rank !== chosenRank,
  );
  const inFront = chosenRank !== null || highlight !== null || path !== null;
  return [
    ...marks.separators(),
    ...marks.arrows(others, { colour: palette.ink, width: 1, alpha: inFront ? 0.3 : 0.75 }),
    ...marks.arrows(outgoing, { colour: palette.outgoing, width: 1.5, alpha: 1 }),
    ...marks.arrows(incoming, { colour: palette.incoming, width: 1.5, alpha: 1, dash: incomingDash }),
    ...(path ? marks.criticalPath(path) : []),
    ...blocks.flatMap((block) => marks.labels(block)),
    ...(highlight ? marks.outline(highlight) : []),
    ...marks.arrows(highlight?.messages ?? [], { colour: palette.ink, width: 2, alpha: 1 }),
  ];
}
