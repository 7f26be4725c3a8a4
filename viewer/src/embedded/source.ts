// The data source of a report: what src/web/report.cpp wrote into the page.
import {
  unpackPicture,
  type Analysed,
  type CriticalPath,
  type DataSource,
  type RunInfo,
} from "../data/source";
import type { Platform } from "../data/summary";
import { CallTable, type CallTableSize } from "./call_table";
import { DetailedRun } from "./detailed_run";
import { OverviewRun, type Overview } from "./overview_run";

type Entry = { info: RunInfo; platform: Platform; analysis: Analysed; criticalPath: CriticalPath } & (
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

export async function openEmbeddedSource(): Promise<DataSource> {
  const entries = JSON.parse(takeText("runs")) as Entry[];
  const runs = await Promise.all(entries.map(load));
  return {
    runs: entries.map(({ info, overview }) => ({ ...info, omission: overview?.omission })),
    picture: (query) => Promise.resolve(runs[query.run].picture(query)),
    summary: (query) => Promise.resolve(runs[query.run].summary(query)),
    platform: (run) => Promise.resolve(entries[run].platform),
    analysis: (run) => Promise.resolve(entries[run].analysis),
    criticalPath: (run) => Promise.resolve(entries[run].criticalPath),
    callsAt: (run, ranks, time) => Promise.resolve(ranks.list().map((rank) => runs[run].callAt(rank, time))),
    call: (run, id, matched) => Promise.resolve(runs[run].call(id, matched)),
  };
}
