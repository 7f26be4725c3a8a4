// The data source of a report: what src/web/report.cpp wrote into the page.
import {
  unpackPicture,
  type Analysed,
  type CriticalPath,
  type DataSource,
  type PathQuery,
  type RunInfo,
} from "../data/source";
import type { LinkHistory, Platform } from "../data/summary";
import { CallTable, type CallTableSize } from "./call_table";
import { DetailedRun } from "./detailed_run";
import { OverviewRun, type Overview } from "./overview_run";

type Entry = { info: RunInfo; platform: Platform; analysis: Analysed } & (
  { callTable: CallTableSize; overview?: undefined } | { overview: Overview }
);

export function isReport(): boolean {
  return document.getElementById("runs") !== null;
}

function takeText(id: string): string {
  const element = document.getElementById(id);
  if (element === null) throw new Error(`the file lacks its part "${id}"`);
  element.remove();
  return element.textContent;
}

async function inflate(base64: string): Promise<Uint8Array> {
  const text = atob(base64);
  const packed = new Uint8Array(text.length);
  for (let at = 0; at < text.length; at++) packed[at] = text.charCodeAt(at);
  const stream = new Blob([packed]).stream().pipeThrough(new DecompressionStream("deflate"));
  return new Uint8Array(await new Response(stream).arrayBuffer());
}

async function load(entry: Entry, index: number): Promise<DetailedRun | OverviewRun> {
  const bytes = await inflate(takeText(`run-${index}`));
  if (entry.overview) return new OverviewRun(unpackPicture(bytes), entry.overview, entry.info.runtime);
  return new DetailedRun(new CallTable(bytes, entry.info.ranks, entry.callTable));
}

async function loadJson<Value>(id: string): Promise<Value> {
  return JSON.parse(new TextDecoder().decode(await inflate(takeText(id)))) as Value;
}

function pathIn({ stretches, merged }: CriticalPath, query: PathQuery): CriticalPath {
  const columnOf = (time: number) =>
    Math.floor(((time - query.from) * query.columns) / (query.to - query.from));
  const inView = stretches.filter(([, from, to]) => to >= query.from && from <= query.to);
  const first = inView.filter(([, , to], at) => at === 0 || columnOf(to) !== columnOf(inView[at - 1][2]));
  return { stretches: first, merged };
}

export async function openEmbeddedSource(): Promise<DataSource> {
  const entries = JSON.parse(takeText("runs")) as Entry[];
  const runs = await Promise.all(entries.map(load));
  const paths: (Promise<CriticalPath> | undefined)[] = [];
  const histories: (Promise<LinkHistory> | undefined)[] = [];
  return {
    runs: entries.map(({ info, overview }) => ({ ...info, overviewOnly: overview !== undefined })),
    picture: (query) => Promise.resolve(runs[query.run].picture(query)),
    summary: (query) => Promise.resolve(runs[query.run].summary(query)),
    platform: (run) => Promise.resolve(entries[run].platform),
    linkHistory: (run) => (histories[run] ??= loadJson<LinkHistory>(`links-${run}`)),
    awaited: (run, id) => Promise.resolve(runs[run].awaited(id)),
    analysis: (run) => Promise.resolve(entries[run].analysis),
    async criticalPath(query) {
      const { failure } = entries[query.run].analysis;
      if (failure !== null) throw new Error(failure);
      return pathIn(await (paths[query.run] ??= loadJson<CriticalPath>(`path-${query.run}`)), query);
    },
    callsAt: (run, ranks, time) => Promise.resolve(ranks.list().map((rank) => runs[run].callAt(rank, time))),
    call: (run, id, matched) => Promise.resolve(runs[run].call(id, matched)),
  };
}
