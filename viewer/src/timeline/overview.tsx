// The strip that shows each whole run, with the part that the timelines show. Pressing moves that part.
import { useLayoutEffect, useMemo, useRef } from "preact/hooks";
import type { DataSource, Interval, PictureQuery } from "../data/source";
import { useAnswer } from "../data/use_answer";
import { profileShapes } from "./colours";
import { dragAlong, type ChangeView } from "./gestures";
import type { Palette } from "./palette";
import { paint, type Shape } from "./shapes";
import { useWidth } from "./use_width";
import { clamp, type View, type Views } from "./view";

/** What a run's lane shows at present, for exporting. */
export interface DrawnLane {
  shapes: Shape[];
  height: number;
  /** The shares of the width between which the timelines' part lies, unless that is all. */
  window: Interval | null;
}

interface Props {
  source: DataSource;
  runs: number[];
  views: Views;
  view: View;
  changeView: ChangeView;
  palette: Palette;
  hidden: number[];
  onDrawn: (run: number, drawn: DrawnLane | null) => void;
}

// In CSS pixels.
const columnWidth = 2;
const stripHeight = 32;
const leastLaneHeight = 12;

function Lane({
  run,
  height,
  source,
  views,
  view,
  changeView,
  palette,
  hidden,
  onDrawn,
}: Props & { run: number; height: number }) {
  const lane = useRef<HTMLDivElement>(null);
  const canvas = useRef<HTMLCanvasElement>(null);
  const grip = useRef(0);
  const width = useWidth(lane);
  const home = views.home(view.fit);
  const whole: Interval = views.windows(home)[run];
  const ranks = views.ranksOf(home, run);
  const query: PictureQuery = {
    run,
    ...whole,
    columns: Math.ceil(width / columnWidth),
    ranks,
    ranksPerRow: ranks.size,
    leastBlockColumns: null,
    arrowGrid: null,
    chosenRank: null,
  };
  // A rough picture will do here, once the server has read the trace.
  const { value: pictured } = useAnswer(
    source,
    width > 0 ? query : null,
    async () => ({ query, picture: await source.picture(query) }),
    { delay: 1, isRough: ({ picture }) => picture.surveyed < 1 },
  );
  const shapes = useMemo(
    () => (pictured ? profileShapes(pictured, { width, height }, palette, hidden) : []),
    [pictured, height, palette, hidden],
  );
  useLayoutEffect(() => {
    if (pictured && canvas.current) paint(canvas.current, width, height, shapes, palette.font);
  }, [shapes]);

  const [left, right] = [0, 1].map((edge) => views.shareOf(home, run, views.timeAt(view, run, edge)));
  const handlers = dragAlong((share, pressed) => {
    if (pressed) grip.current = share >= left && share <= right ? (share - left) / (right - left) : 0.5;
    const time = views.timeAt(home, run, share);
    changeView((old) => views.pan(old, views.shareOf(old, run, time) - grip.current));
  });
  const isPart = left > 0.001 || right < 0.999;
  useLayoutEffect(() => {
    onDrawn(run, {
      shapes,
      height,
      window: isPart ? { from: clamp(left, 0, 1), to: clamp(right, 0, 1) } : null,
    });
    return () => onDrawn(run, null);
  });
  const edges = { left: `${100 * clamp(left, 0, 1)}%`, right: `${100 * clamp(1 - right, 0, 1)}%` };
  return (
    <div ref={lane} style={{ height }} title={source.runs[run].label} {...handlers}>
      <canvas ref={canvas} />
      {isPart && <div class="window" style={edges} />}
    </div>
  );
}

export function Overview(props: Props) {
  const height = Math.max(Math.floor(stripHeight / props.runs.length), leastLaneHeight);
  return (
    <div class="overview" role="group" aria-label="Overview">
      <span>overview</span>
      <div>
        {props.runs.map((run) => (
          <Lane key={run} {...props} run={run} height={height} />
        ))}
      </div>
    </div>
  );
}
