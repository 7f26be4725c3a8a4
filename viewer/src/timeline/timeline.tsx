// One run's timeline: its heading, axis, rank names and picture.
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { RankSet } from "../data/rank_set";
import type { DataSource, Interval, PictureQuery, RunInfo } from "../data/source";
import { useAnswer } from "../data/use_answer";
import { formatCount, formatShare, formatTime } from "../format";
import { Tooltip, type Hovered } from "../page/call_text";
import { Axis } from "./axis";
import { drawColours, profileShapes } from "./colours";
import { useGestures, type ChangeView, type Point } from "./gestures";
import { markShapes, type Dress, type Scene } from "./marks";
import { fewRanks, Rows } from "./rows";
import { paint } from "./shapes";
import { useWidth } from "./use_width";
import type { View, Views } from "./view";

/** What a timeline shows at present, for exporting. */
export interface Drawn {
  info: RunInfo;
  scene: Scene;
  dress: Dress;
  playhead: number | null;
  notes: string[];
}

interface Props extends Omit<Dress, "path"> {
  source: DataSource;
  run: number;
  views: Views;
  view: View;
  changeView: ChangeView;
  maxHeight: number;
  arrows: boolean;
  criticalPath: boolean;
  chosenRank: number | null;
  /** The share of the width up to which the run is drawn, while stepping. */
  playhead: number | null;
  onScrub: (share: number) => void;
  onChooseRank: (rank: number | null) => void;
  onPick: (picked: Hovered | null) => void;
  /** The share of the width at which the mouse is, around which the keys zoom. */
  onPoint: (share: number | null) => void;
  onDrawn: (drawn: Drawn | null) => void;
}

// In CSS pixels.
const arrowCell = { width: 96, height: 28 };
const leastBlockWidth = 12;
export const profileHeight = 40;

export function hasProfile(info: RunInfo, rows: Rows): boolean {
  return rows.ranks.size > fewRanks || info.overviewOnly === true;
}

export function describeRuntime({ earlyEnd, runtime }: RunInfo): string {
  return `${earlyEnd ? "ended early, after " : ""}${formatTime(runtime)}`;
}

export function rankName(info: RunInfo, rank: number): string {
  return info.ranks <= 1000 ? `rank ${rank}` : String(rank);
}

function queryFor(
  { run, arrows, chosenRank }: Props,
  shown: Interval,
  rows: Rows,
  width: number,
): PictureQuery {
  // Hundreds of thin rows gain nothing from a dense screen's finer columns.
  const density = rows.count <= 64 ? devicePixelRatio : 1;
  // Over thin rows, arrows hide more than they tell.
  const sparseness = rows.rowHeight < 4 ? 3 : 1;
  const arrowGrid = {
    columns: Math.ceil(width / arrowCell.width / sparseness),
    rows: Math.min(rows.ranks.size, Math.ceil(rows.height / arrowCell.height / sparseness)),
  };
  return {
    run,
    ...shown,
    columns: Math.round(width * density),
    ranks: rows.ranks,
    ranksPerRow: rows.ranksPerRow,
    leastBlockColumns: rows.fitsText ? Math.max(leastBlockWidth * density, 4) : null,
    arrowGrid: arrows ? arrowGrid : null,
    chosenRank,
  };
}

function remarks(info: RunInfo, { picture, rows, query }: Scene): string[] {
  const { messages, messagesInView, rough, surveyed } = picture;
  const thinned = `arrows for ${formatCount(messages.length)} of ${formatCount(messagesInView ?? 0, "message")}`;
  const unread = query.arrowGrid !== null && messagesInView === null && info.messages > 0;
  return [
    info.overviewOnly === true && "overview only",
    rough && (surveyed < 1 ? `rough: ${formatShare(surveyed)} of the trace read` : "sharpening"),
    rows.ranksPerRow > 1 && `${formatCount(rows.ranksPerRow)} ranks a line`,
    (messagesInView ?? 0) > messages.length && thinned,
    unread && !rough && !info.overviewOnly && "colours blend; zoom in for calls and arrows",
  ].filter((remark) => remark !== false);
}

/** Moves the last picture to where the view has its time now, until the next one comes. */
function stretchTo(shown: Interval, scene: Scene | null, width: number) {
  if (scene === null) return {};
  const scale = width / (shown.to - shown.from);
  const left = (scene.query.from - shown.from) * scale;
  const stretch = ((scene.query.to - scene.query.from) * scale) / scene.width;
  return { width: scene.width, transform: `translateX(${left}px) scaleX(${stretch})` };
}

export function Timeline(props: Props) {
  const { source, run, views, view, palette, hidden, highlight, playhead, chosenRank } = props;
  const info = source.runs[run];
  const shown = views.windows(view)[run];
  const picture = useRef<HTMLDivElement>(null);
  const colours = useRef<HTMLCanvasElement>(null);
  const marks = useRef<HTMLCanvasElement>(null);
  const profile = useRef<HTMLCanvasElement>(null);
  const width = useWidth(picture);
  const rows = new Rows(views.ranksOf(view, run), props.maxHeight);
  const [pointer, setPointer] = useState<Point | null>(null);

  const query = queryFor(props, shown, rows, width);
  const {
    value: scene,
    error,
    busy,
  } = useAnswer(
    source,
    width > 0 ? [query, rows.height] : null,
    async (full): Promise<Scene> => ({ query, picture: await source.picture(query, full), rows, width }),
    { isRough: (answer) => answer.picture.rough },
  );
  const pathQuery = { run, ...shown, columns: width };
  const wantsPath = props.criticalPath && width > 0;
  const critical = useAnswer(source, wantsPath ? pathQuery : null, () => source.criticalPath(pathQuery), {
    isRough: (answer) => answer === null,
  });
  const path = critical.value;
  const dress = { palette, hidden, highlight, path };
  const withProfile = hasProfile(info, rows);

  useLayoutEffect(() => {
    if (scene && colours.current) drawColours(colours.current, scene, palette, hidden);
    if (scene && profile.current) {
      const shapes = profileShapes(scene, { width: scene.width, height: profileHeight }, palette, hidden);
      paint(profile.current, scene.width, profileHeight, shapes, palette.font);
    }
  }, [scene, palette, hidden, withProfile]);
  useLayoutEffect(() => {
    if (scene && marks.current)
      paint(marks.current, scene.width, scene.rows.height, markShapes(scene, dress), palette.font);
  }, [scene, palette, hidden, highlight, path]);

  const lookUp = async ({ x, y }: Point): Promise<Hovered | null> => {
    if (playhead !== null && x > playhead * width) return null;
    const time = views.timeAt(view, run, x / width);
    const [call] = await source.callsAt(run, RankSet.of(rows.rankAt(y)), time);
    return call && time >= call.gap.from && time <= call.to ? { call, inGap: time < call.from } : null;
  };
  const hovered = useAnswer(
    source,
    pointer && [pointer, query],
    async () => pointer && lookUp(pointer),
  ).value;

  const { handlers, frame } = useGestures({
    ...props,
    rows,
    width,
    onHover(point) {
      setPointer(point);
      props.onPoint(point && point.x / width);
    },
    onClick: (point) => void lookUp(point).then(props.onPick, () => null),
  });

  const corner = picture.current?.getBoundingClientRect();
  const stretched = stretchTo(shown, scene, width);
  const future = playhead !== null && playhead <= 1 && (
    <div class="future" style={{ left: Math.max(playhead * width, -2) }} />
  );
  const findingPath = wantsPath && path === null && critical.error === null;
  const notes = [
    ...(findingPath ? ["finding the critical path"] : []),
    ...(critical.error === null ? [] : [`no critical path: ${critical.error}`]),
    ...(path?.merged ? ["critical path simplified"] : []),
    ...(scene ? remarks(info, scene) : []),
  ];
  useLayoutEffect(() => {
    props.onDrawn(scene && { info, scene, dress, playhead, notes });
    return () => props.onDrawn(null);
  });
  return (
    <section
      class="timeline"
      aria-label={info.label}
      aria-busy={busy || critical.busy || findingPath || width === 0}
    >
      <header>
        <h2>{info.label}</h2>
        <span class={info.earlyEnd ? "early" : ""}>{describeRuntime(info)}</span>
        <span class="remarks">{notes.join(" · ")}</span>
      </header>
      <Axis shown={shown} width={width} onScrub={playhead === null ? undefined : props.onScrub} />
      {withProfile && (
        <div class="profile" title="Which share of the ranks below does what">
          <span>share</span>
          <div style={{ height: profileHeight }}>
            <canvas ref={profile} style={stretched} />
            {future}
          </div>
        </div>
      )}
      <div class="ranks">
        {rows.namedRanks().map((rank) => (
          <button
            style={{ top: rows.middle(rank) }}
            tabIndex={-1}
            aria-pressed={rank === chosenRank}
            title="Tell this rank's messages from the others"
            onClick={() => props.onChooseRank(rank === chosenRank ? null : rank)}
          >
            {rankName(info, rank)}
          </button>
        ))}
      </div>
      <div
        class="picture"
        role="img"
        aria-label={`What each rank of ${info.label} does, over time`}
        ref={picture}
        style={{ height: rows.height }}
        {...handlers}
      >
        <canvas class="colours" ref={colours} style={stretched} />
        <canvas class="marks" ref={marks} style={stretched} />
        {future}
        {frame && <div class="frame" style={frame} />}
        {error !== null && <p role="alert">{error}</p>}
      </div>
      {pointer && hovered && corner && (
        <Tooltip {...hovered} x={corner.left + pointer.x} y={corner.top + pointer.y} />
      )}
    </section>
  );
}
