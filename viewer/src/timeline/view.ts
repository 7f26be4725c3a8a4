// Which part of the runs is on the screen. One view serves all runs, so they zoom and pan together.
//
// Each run has a focus: its whole runtime, or one call. The view's `from` and `to` count in lengths of the
// focus from its start. That length is the longest run's on a common axis, and each run's own when fitted.
import type { RankSet } from "../data/rank_set";
import type { Interval, RunInfo } from "../data/source";

export interface View extends Interval {
  fit: boolean;
  /** By run. Null stands for the runtimes. */
  focus: Interval[] | null;
  /** A position among the ranks that pass the filter. */
  firstRank: number;
  ranks: number;
}

const shortestSpan = 100;
// Doubles must still tell the pixels apart.
const finestShareOfRun = 1e-12;

export function clamp(value: number, low: number, high: number): number {
  return Math.min(Math.max(value, low), high);
}

export class Views {
  readonly allRanks: number;

  /** `shown` is by run. */
  constructor(
    private readonly runs: readonly RunInfo[],
    readonly shown: boolean[],
    readonly filter: RankSet,
  ) {
    this.allRanks = Math.max(1, filter.size);
  }

  home(fit: boolean): View {
    return { fit, focus: null, from: 0, to: 1, firstRank: 0, ranks: this.allRanks };
  }

  private frames(view: View): { origin: number; length: number }[] {
    const focus = view.focus ?? this.runs.map((run) => ({ from: 0, to: run.runtime }));
    const lengths = focus.map(({ from, to }) => Math.max(to - from, shortestSpan));
    const longest = Math.max(shortestSpan, ...lengths.filter((_, run) => this.shown[run]));
    return focus.map(({ from }, run) => ({ origin: from, length: view.fit ? lengths[run] : longest }));
  }

  /** The time that each run shows. */
  windows(view: View): Interval[] {
    return this.frames(view).map(({ origin, length }) => ({
      from: origin + view.from * length,
      to: origin + view.to * length,
    }));
  }

  /** Shows the part between two shares of the present width, which may lie outside 0 to 1. */
  showTime(view: View, left: number, right: number): View {
    let [low, high, least] = [0, 1, Infinity];
    this.frames(view).forEach(({ origin, length }, run) => {
      const { extent } = this.runs[run];
      if (!this.shown[run]) return;
      low = Math.min(low, (extent.from - origin) / length);
      high = Math.max(high, (extent.to - origin) / length);
      least = Math.min(least, Math.max(shortestSpan, extent.to * finestShareOfRun) / length);
    });
    const width = view.to - view.from;
    if (right - left < 1 && width <= least) return view;
    const span = clamp((right - left) * width, least, high - low);
    const from = clamp(view.from + left * width, low, high - span);
    return { ...view, from, to: from + span };
  }

  /** Keeps still what is at the share `at` of the width. A factor over 1 comes closer. */
  zoom(view: View, factor: number, at: number): View {
    return this.showTime(view, at - at / factor, at + (1 - at) / factor);
  }

  pan(view: View, share: number): View {
    return this.showTime(view, share, 1 + share);
  }

  showRanks(view: View, first: number, count: number): View {
    const ranks = clamp(Math.round(count), 1, this.allRanks);
    return { ...view, ranks, firstRank: clamp(Math.round(first), 0, this.allRanks - ranks) };
  }

  zoomRanks(view: View, factor: number, at: number): View {
    const wanted = factor > 1 ? Math.floor(view.ranks / factor) : Math.ceil(view.ranks / factor);
    const ranks = clamp(wanted, 1, this.allRanks);
    return this.showRanks(view, view.firstRank + (view.ranks - ranks) * at, ranks);
  }

  revealRank(view: View, rank: number): View {
    const position = this.filter.positionOf(rank);
    if (position >= view.firstRank && position < view.firstRank + view.ranks) return view;
    return this.showRanks(view, position - (view.ranks - 1) / 2, view.ranks);
  }

  /** At which share of the width a run shows this instant. */
  shareOf(view: View, run: number, time: number): number {
    const { from, to } = this.windows(view)[run];
    return (time - from) / (to - from);
  }

  timeAt(view: View, run: number, share: number): number {
    const { from, to } = this.windows(view)[run];
    return from + share * (to - from);
  }

  /** Pans only if the instant is off the screen, and then puts it at the share `at` of the width. */
  revealTime(view: View, run: number, time: number, at: number): View {
    const share = this.shareOf(view, run, time);
    return share >= 0 && share <= 1 ? view : this.pan(view, share - at);
  }

  /** A run with too few ranks to reach the view's shows its last ones. */
  ranksOf(view: View, run: number): RankSet {
    const all = this.filter.below(this.runs[run].ranks);
    const count = Math.min(view.ranks, all.size);
    return all.slice(Math.min(view.firstRank, all.size - count), count);
  }

  /** Mends a view that was made for other runs, or typed into the address. */
  fitted(view: View): View {
    const focused = { ...view, focus: view.focus?.length === this.runs.length ? view.focus : null };
    const timed = view.to > view.from ? this.showTime(focused, 0, 1) : this.home(view.fit);
    return this.showRanks(timed, view.firstRank, view.ranks);
  }

  /** Lines the runs up at the starts of these intervals, with as much again on each side. */
  focusOn(view: View, focus: Interval[], rank: number): View {
    const ranks = Math.min(view.ranks, 16);
    const near =
      ranks < view.ranks ? this.showRanks(view, this.filter.positionOf(rank) - ranks / 2, ranks) : view;
    return { ...this.revealRank(near, rank), focus, from: -1, to: 2 };
  }
}
