// For whom a call waited, by the rules of src/web/query/awaited.cpp.
import { action } from "../data/operation";
import type { Awaited, CallId, Interval } from "../data/source";
import { Piece, type CallTable } from "./call_table";

/** When `peer` posted its receives for these rows' sends, if that was during the waiting. */
function findReceives(calls: CallTable, sends: number[], peer: number, waiting: Interval): Awaited[] {
  const found: Awaited[] = [];
  const left = [...sends];
  for (let row = calls.rowAt(peer, waiting.from); row < calls.firstRow[peer + 1] && left.length > 0; row++) {
    for (let at = calls.firstOperation[row]; at < calls.firstOperation[row + 1]; at++) {
      const send = calls.action[at] === action.probe ? -1 : left.indexOf(calls.senderRow(at));
      if (send < 0) continue;
      left.splice(send, 1);
      const until = calls.start(calls.startRow[at] < 0 ? row : calls.startRow[at]);
      if (until > waiting.from && until <= waiting.to) found.push({ rank: peer, sends: false, until });
    }
  }
  return found;
}

export function findAwaited(calls: CallTable, { rank, index }: CallId): Awaited[] {
  const row = calls.firstRow[rank] + index;
  const waiting = { from: calls.start(row), to: calls.start(row) + calls.length(row, Piece.Waiting) };
  const senders: Awaited[] = [];
  const sendsByPeer = new Map<number, number[]>();
  for (let at = calls.firstOperation[row]; at < calls.firstOperation[row + 1]; at++) {
    const [peer, senderRow] = [calls.peer[at], calls.senderRow(at)];
    const completesSend =
      calls.action[at] === action.complete &&
      calls.startRow[at] >= 0 &&
      calls.startAction[at] === action.send;
    if (senderRow >= 0) {
      senders.push({ rank: peer, sends: true, until: calls.start(senderRow) });
    } else if (peer >= 0 && (completesSend || calls.sendsMessage(at))) {
      sendsByPeer.set(peer, [...(sendsByPeer.get(peer) ?? []), completesSend ? calls.startRow[at] : row]);
    }
  }
  return [
    ...senders.filter(({ until }) => until > waiting.from),
    ...[...sendsByPeer].flatMap(([peer, sends]) => findReceives(calls, sends, peer, waiting)),
  ];
}
