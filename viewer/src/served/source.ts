// The data source of `foresim view`: it asks src/web/query/queries.cpp.
import { unpackPicture, type DataSource, type RunInfo } from "../data/source";

type Parameters = Record<string, { toString: () => string } | null | undefined>;

async function ask(name: string, parameters: Parameters): Promise<Response> {
  const search = new URLSearchParams();
  for (const [key, value] of Object.entries(parameters)) {
    if (value !== null && value !== undefined) search.set(key, value.toString());
  }
  const response = await fetch(`api/query/${name}?${search.toString()}`).catch(() => {
    throw new Error("foresim view does not answer; it may have been stopped");
  });
  if (!response.ok) throw new Error(await response.text());
  if (response.status === 204) throw new Error("foresim view gave up the answer; it may have been stopped");
  return response;
}

/** By query. A browser opens few connections, and long answers must leave some to the quick ones. */
const queues = new Map<string, Promise<unknown>>();

function askInFull(name: string, parameters: Parameters, signal: AbortSignal): Promise<Response> {
  const send = async () => {
    signal.throwIfAborted();
    const ticket = 1 + Math.floor(Math.random() * 2 ** 52);
    const cancel = () => void ask("cancel", { ticket }).catch(() => null);
    signal.addEventListener("abort", cancel);
    return ask(name, { ...parameters, ticket }).finally(() => signal.removeEventListener("abort", cancel));
  };
  const answer = (queues.get(name) ?? Promise.resolve()).then(send, send);
  queues.set(name, answer);
  return answer;
}

async function json<Value>(response: Promise<Response>): Promise<Value> {
  return (await (await response).json()) as Value;
}

export async function openServedSource(): Promise<DataSource> {
  const entries = await json<{ id: number; info: RunInfo }[]>(ask("runs", {}));
  const about = (run: number, name: string, parameters: Parameters, full?: AbortSignal) => {
    const all = { ...parameters, run: entries[run].id };
    return full ? askInFull(name, all, full) : ask(name, all);
  };
  return {
    runs: entries.map(({ info }) => info),
    async picture({ arrowGrid, ...query }, full) {
      const arrows = { arrowColumns: arrowGrid?.columns, arrowRows: arrowGrid?.rows };
      const response = await about(query.run, "picture", { ...query, ...arrows }, full);
      return unpackPicture(new Uint8Array(await response.arrayBuffer()));
    },
    summary: (query, full) => json(about(query.run, "summary", { ...query }, full)),
    platform: (run) => json(about(run, "platform", {})),
    linkHistory: (run) => json(about(run, "link-history", {})),
    awaited: (run, { rank, index }) => json(about(run, "awaited", { rank, index })),
    analysis: (run) => json(about(run, "analysis", {})),
    criticalPath: (query) => json(about(query.run, "critical-path", query)),
    callsAt: (run, ranks, time) => json(about(run, "calls-at", { ranks, time })),
    call: (run, { rank, index }, matched) =>
      rank < entries[run].info.ranks && index >= 0
        ? json(about(run, "call", { rank, index, matched: matched || null }))
        : Promise.resolve(null),
  };
}
