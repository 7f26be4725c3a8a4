// The selected call, or the gap before it, in every run that has it.
import type { CallDetails, CallId, DataSource } from "../data/source";
import type { Highlight } from "../timeline/marks";

export interface Picked extends CallId {
  run: number;
  inGap: boolean;
}

export interface Selection {
  /** The run in which it was picked. */
  run: number;
  call: CallDetails;
  inGap: boolean;
  /** By run. Null where a run has other calls, or only an overview. */
  calls: (CallDetails | null)[];
  highlights: (Highlight | null)[];
}

export function highlightOf(call: CallDetails, inGap: boolean): Highlight {
  const { from, to } = inGap ? call.gap : call;
  return { rank: call.rank, from, to, messages: inGap ? [] : call.messages };
}

export async function select(source: DataSource, { run, inGap, ...id }: Picked): Promise<Selection | null> {
  const found = await Promise.all(source.runs.map((_, each) => source.call(each, id, true)));
  const call = found[run];
  if (call === null) return null;
  const calls = found.map((other, each) => {
    const sameProgram = source.runs[each].ranks === source.runs[run].ranks;
    return sameProgram && other?.callsOfRank === call.callsOfRank && other.name === call.name ? other : null;
  });
  return { run, call, inGap, calls, highlights: calls.map((each) => each && highlightOf(each, inGap)) };
}
