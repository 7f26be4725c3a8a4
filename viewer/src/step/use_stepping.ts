// The playhead: it plays, steps and seeks, and keeps the task list up with it.
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { DataSource } from "../data/source";
import { describeError, useAnswer } from "../data/use_answer";
import type { ChangeView } from "../timeline/gestures";
import { clamp, type View, type Views } from "../timeline/view";
import { momentAt, stepBack, stepForth, type Moment } from "./tasks";

export interface Playhead {
  run: number;
  time: number;
}

interface Surroundings {
  source: DataSource;
  views: Views;
  view: View;
  changeView: ChangeView;
  playhead: Playhead | null;
  setPlayhead: (playhead: Playhead | null) => void;
}

export const listedRanks = 64;
/** At normal speed. */
const secondsPerWindow = 12;

export type Stepping = ReturnType<typeof useStepping>;

export function useStepping(surroundings: Surroundings) {
  const { source, views, view, changeView, playhead, setPlayhead } = surroundings;
  const [playing, setPlaying] = useState(false);
  const [speed, setSpeed] = useState(1);
  const [failure, setFailure] = useState<string | null>(null);
  const run = playhead?.run ?? 0;
  const ranks = playhead && views.ranksOf(view, run).slice(0, listedRanks);

  // Steps tell apart the events of one instant, so their outcome stands for as long as the playhead does.
  const stepped = useRef<{ place: string; source: DataSource; moment: Moment } | null>(null);
  const placeAt = (time?: number) => JSON.stringify([run, ranks, time]);
  const steppedTo = (time?: number) =>
    stepped.current?.place === placeAt(time) && stepped.current.source === source
      ? stepped.current.moment
      : null;
  const sought = useAnswer(
    source,
    playhead && !steppedTo(playhead.time) ? placeAt(playhead.time) : null,
    async () => ranks && momentAt(source, run, ranks, playhead.time),
  );
  const lastShown = useRef<Moment | null>(null);
  const moment = (lastShown.current =
    playhead && (steppedTo(playhead.time) ?? sought.value ?? lastShown.current));

  const latest = useRef({ ...surroundings, speed });
  latest.current = { ...surroundings, speed };
  const moveTo = (time: number, revealAt: number) => {
    latest.current.playhead = { run, time };
    setPlayhead({ run, time });
    changeView((old) => views.revealTime(old, run, time, revealAt));
  };

  const steps = useRef(Promise.resolve());
  const step = (forth: boolean) => {
    setPlaying(false);
    const take = async () => {
      const time = latest.current.playhead?.time;
      if (time === undefined || ranks === null) return;
      const from = steppedTo(time) ?? (await momentAt(source, run, ranks, time));
      const to = await (forth ? stepForth : stepBack)(source, run, from);
      if (latest.current.playhead?.time !== time) return;
      stepped.current = { place: placeAt(to.time), source, moment: to };
      moveTo(to.time, forth ? 0.25 : 0.75);
      setFailure(null);
    };
    steps.current = steps.current.then(take).catch((error: unknown) => setFailure(describeError(error)));
  };

  const end = playhead ? source.runs[run].runtime : 0;
  useLayoutEffect(() => {
    if (!playing || playhead === null) return undefined;
    let last = performance.now();
    let frame = requestAnimationFrame(function advance() {
      const now = latest.current;
      const { from, to } = now.views.windows(now.view)[run];
      const seconds = Math.min(-(last - (last = performance.now())) / 1000, 0.25);
      const time = (now.playhead?.time ?? 0) + ((to - from) * seconds * now.speed) / secondsPerWindow;
      moveTo(Math.min(time, end), 0.1);
      if (time < end) frame = requestAnimationFrame(advance);
      else setPlaying(false);
    });
    return () => cancelAnimationFrame(frame);
  }, [playing, playhead?.run, views]);

  const seek = (time: number) => {
    const { from, to } = source.runs[run].extent;
    stepped.current = null;
    moveTo(clamp(time, from - 1, to), 0.5);
  };
  return {
    playhead,
    moment,
    error: failure ?? sought.error,
    busy: sought.busy,
    playing,
    speed,
    setSpeed,
    step,
    seek,
    /** Starts just before `time`, so that its own events are still to come. */
    begin(chosen: number, time: number) {
      setPlayhead({ run: chosen, time: time - 0.5 });
    },
    rewind: () => seek(-0.5),
    /** Keeps the playhead's place on the screen. */
    switchRun: (chosen: number) => {
      const share = views.shareOf(view, run, playhead?.time ?? 0);
      setPlayhead({ run: chosen, time: views.timeAt(view, chosen, share) });
    },
    togglePlay: () => {
      if (!playing && playhead && playhead.time >= end) seek(0);
      setPlaying(!playing);
    },
    finish: () => {
      setPlaying(false);
      setPlayhead(null);
    },
  };
}
