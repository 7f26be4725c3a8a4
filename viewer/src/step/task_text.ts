// What a rank is doing at an instant, in words.
import { Activity } from "../data/activity";
import { action, markOf } from "../data/operation";
import type { Awaited, CallDetails, LastPlace } from "../data/source";
import { formatCount } from "../format";
import { describeOperation, describeSite, nameOf } from "../page/call_text";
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

const ofMessages = [action.send, action.receive, action.probe];

function isPoll({ operations }: CallDetails): boolean {
  return operations.length > 0 && operations.every((operation) => operation.action === action.candidate);
}

/** Whether only the calls of its partners tell for which of them the rank is waiting at this time. */
export function needsPartners({ call, phase }: Task, time: number): boolean {
  const waits = phase === "inside" && !call.unfinished && time < call.from + call.waiting;
  return waits && call.activity === Activity.Message && call.operationCount > 1 && !isPoll(call);
}

function describeWaiting(call: CallDetails, time: number, partners: Awaited[]): string {
  if (isPoll(call)) return "polls, and finds nothing";
  const late = (sends: boolean) =>
    partners.filter((partner) => partner.until > time && partner.sends === sends).map(({ rank }) => rank);
  const [senders, receivers] = [late(true), late(false).filter((rank) => !late(true).includes(rank))];
  const kinds = call.operations.map((operation) => operation.started ?? operation.action);
  if (call.operationCount === 1 && ofMessages.includes(kinds[0]))
    (kinds[0] === action.send ? receivers : senders).push(call.operations[0].peer);
  const named = [
    ...(senders.length > 0 ? [`${listRanks(senders)} to send`] : []),
    ...(receivers.length > 0 ? [`${listRanks(receivers)} to receive`] : []),
  ];
  if (named.length > 0) return `waits for ${named.join(", and ")}`;
  if (call.activity === Activity.Other) return "waits for the other ranks to finish";
  const joins = call.activity === Activity.Collective || kinds.includes(action.collective);
  return joins ? "waits for the other ranks to join" : "waits";
}

function describeLastCall(call: CallDetails, { awaited, done }: LastPlace): TaskText {
  return {
    activity: Activity.Waiting,
    doing: awaited
      ? `waits in vain for ${awaited}`
      : done
        ? "is done, and waits for the others"
        : `never leaves ${call.name}`,
    detail: `in ${call.name}${call.site ? `, ${describeSite(call.site, "short")}` : ""}`,
  };
}

function describeGap(call: CallDetails, time: number): TaskText {
  const { from, computing, noCore, asleep } = call.gap;
  if (time < from) return { activity: null, doing: "has not started", detail: "" };
  const region = call.regions.at(-1);
  const detail = `${region === undefined ? "" : `in ${region}; `}next: ${markOf(call) ? `${markOf(call) ?? ""}s ${call.name}` : call.name}`;
  if (time - from < computing || noCore + asleep === 0)
    return { activity: Activity.Computing, doing: "computes", detail };
  return time - from < computing + noCore || asleep === 0
    ? { activity: Activity.NoCore, doing: "waits for a free core", detail }
    : { activity: Activity.Asleep, doing: "sleeps", detail };
}

/** `partners` are needed only where needsPartners() says so, and `last` is of a run that ended early. */
export function describeTask(
  { call, phase }: Task,
  time: number,
  partners: Awaited[],
  last?: LastPlace,
): TaskText {
  if (phase === "after" && last && !last.done)
    return { activity: null, doing: "makes no further call", detail: `after ${nameOf(call)}` };
  if (phase === "after") return { activity: null, doing: "has finished", detail: "" };
  if (phase === "before") return describeGap(call, time);
  if (call.unfinished && last) return describeLastCall(call, last);
  if (time < call.from + call.waiting)
    return {
      activity: Activity.Waiting,
      doing: describeWaiting(call, time, partners),
      detail: `in ${call.name}`,
    };
  if (time < call.from + call.waiting + call.computing)
    return { activity: Activity.Computing, doing: "computes", detail: `inside ${call.name}` };
  const [first = ""] = call.operations.flatMap((operation) => describeOperation(operation, false) ?? []);
  const more = first && call.operationCount > 1 ? `, and ${formatCount(call.operationCount - 1)} more` : "";
  return { activity: call.activity, doing: `is in ${call.name}`, detail: first + more };
}
