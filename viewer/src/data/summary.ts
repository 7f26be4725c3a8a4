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
  /** The other ranks that those exchange messages with, in groups. */
  partners: [first: number, last: number][];
  /** By group, and then by group of partners. */
  toPartners: Traffic;
  /** Likewise. These count where their receiving calls start. */
  fromPartners: Traffic;
  /** The calls, summed over all ranks. */
  computingBetween: number;
  /** Of all computing that has a profile in the run's call tree. */
  computingByProfile: [profile: number, time: number][];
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
  /** The share of the time for which it was busy. */
  load: number;
}

/** As src/web/network_picture.hpp lays it out. */
export interface Platform {
  name: string;
  description: string;
  layout: "layers" | "grid" | "ring" | "bus" | "";
  vertices: { name: string; isSwitch: boolean; x: number; y: number }[];
  links: (Load & { from: number; to: number; count: number })[];
  /** The vertices that have neither a rank nor traffic. */
  leavesOut: boolean;
  /** Both are 0 in a trace of the first release. */
  computeNodes: number;
  usedNodes: number;
  hasHistory: boolean;
  busiestLinks: (Load & { name: string })[];
  busiestDisks: (Load & { name: string })[];
}

/** trace::LinkHistory, as src/trace/network_map.hpp describes it. Its size is bounded, whatever the run. */
export interface LinkHistory {
  /** When slice 0 begins. */
  origin: number;
  slice: number;
  period: number;
  /** Null if the routes do not say which nodes they join. */
  nodeOfRank: number[] | null;
  /** Those that were used. The rate of an unlimited one is null. */
  links: { name: string; bytesPerSecond: number | null; drawnAs: number | null }[];
  routes: [from: number, to: number, links: number[]][];
  /** Four numbers each: the route, the first slice, the further slices, the bytes. */
  bursts: number[];
}
