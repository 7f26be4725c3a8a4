// The totals of some ranks over some time, and a simulated run's platform.
import type { Activity } from "./activity";
import type { RankSet } from "./rank_set";
import type { Interval } from "./source";

export interface SummaryQuery extends Interval {
  run: number;
  ranks: RankSet;
}

export interface Traffic {
  messages: number[];
  bytes: number[];
}

/** Time counts as far as it lies in the window; a call, its messages and its bytes count if it starts there. */
export interface RangeSummary {
  ranksPerGroup: number;
  /** By group and activity, summed over the group's ranks. */
  times: number[][];
  /** By sending and then receiving group. */
  matrix: Traffic;
  /** By the number of bits that a message's size takes. */
  sizes: Traffic;
  /** Those that took the longest. A region's time is all that lies within it. */
  functions: { name: string; activity: Activity; calls: number; time: number; waiting: number }[];
  files: { name: string; calls: number; time: number; read: number; written: number }[];
  fileCount: number;
  /** Below 1, all figures are estimates from so much of the calls. */
  shareRead: number;
  rough: boolean;
}

export interface Load {
  bytes: number;
  /** The share of the run for which it was busy. */
  load: number;
}

/** As src/web/network_picture.hpp lays it out. */
export interface Platform {
  description: string;
  layout: "layers" | "grid" | "ring" | "bus" | "";
  vertices: { name: string; isSwitch: boolean; x: number; y: number }[];
  links: (Load & { from: number; to: number; count: number })[];
  idleNodes: number;
  busiestLinks: (Load & { name: string })[];
  busiestDisks: (Load & { name: string })[];
}
