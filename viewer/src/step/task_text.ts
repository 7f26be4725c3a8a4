// What a rank is doing at an instant, in words.
import { Activity } from "../data/activity";
import { action, flags } from "../data/operation";
import type { CallDetails } from "../data/source";
import { formatCount } from "../format";
import { describeOperation } from "../page/call_text";
import type { Task } from "./tasks";

export interface TaskText {
  /** Null for a rank that has not started, or has finished. */
  activity: Activity | null;
  doing: string;
  detail: string;
}

const namedPeers = 4;

function listRanks(ranks: number[]): string {
  if (ranks.some((rank) => rank < 0)) return "any rank";
  const distinct = [...new Set(ranks)].sort((a, b) => a - b);
  if (distinct.length === 1) return `rank ${distinct[0]}`;
  const named = distinct.slice(0, Math.min(distinct.length - 1, namedPeers));
  const rest = distinct.length - named.length;
  return `ranks ${named.join(", ")} and ${rest === 1 ? distinct[named.length] : `${rest} more`}`;
}

function awaited(call: CallDetails, time: number): string {
  const unsent = call.messages.filter(({ from }) => from > time).map(({ sender }) => sender.rank);
  if (unsent.length > 0) return `${listRanks(unsent)} to send`;
  const peersOf = (...actions: number[]) =>
    call.operations
      .filter((operation) => actions.includes(operation.started ?? operation.action))
      .filter((operation) => (operation.flags & (flags.received | flags.linked)) === 0)
      .map(({ peer }) => peer);
  const [senders, receivers] = [peersOf(action.receive, action.probe), peersOf(action.send)];
  if (senders.length > 0) return `${listRanks(senders)} to send`;
  if (receivers.length > 0) return `${listRanks(receivers)} to receive`;
  if (call.activity === Activity.Other) return "the other ranks to finish";
  return call.activity === Activity.Collective || peersOf(action.collective).length > 0
    ? "the other ranks to join"
    : "its partners";
}

function describeGap(call: CallDetails, time: number): TaskText {
  const { from, computing, noCore, asleep } = call.gap;
  if (time < from) return { activity: null, doing: "has not started", detail: "" };
  const region = call.regions.at(-1);
  const detail = `${region === undefined ? "" : `in ${region}; `}next: ${call.name}`;
  if (time - from < computing || noCore + asleep === 0)
    return { activity: Activity.Computing, doing: "computes", detail };
  return time - from < computing + noCore || asleep === 0
    ? { activity: Activity.NoCore, doing: "waits for a free core", detail }
    : { activity: Activity.Asleep, doing: "sleeps", detail };
}

export function describeTask({ call, phase }: Task, time: number): TaskText {
  if (phase === "after") return { activity: null, doing: "has finished", detail: "" };
  if (phase === "before") return describeGap(call, time);
  if (time < call.from + call.waiting)
    return {
      activity: Activity.Waiting,
      doing: `waits for ${awaited(call, time)}`,
      detail: `in ${call.name}`,
    };
  if (time < call.from + call.waiting + call.computing)
    return { activity: Activity.Computing, doing: "computes", detail: `inside ${call.name}` };
  const [first = ""] = call.operations.flatMap((operation) => describeOperation(operation) ?? []);
  const more = first && call.operationCount > 1 ? `, and ${formatCount(call.operationCount - 1)} more` : "";
  return { activity: call.activity, doing: `is in ${call.name}`, detail: first + more };
}
