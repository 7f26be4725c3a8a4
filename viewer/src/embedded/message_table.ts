// A run's messages.
import { action } from "../data/operation";
import type { Message, Picture, PictureQuery } from "../data/source";
import { ArrowSample } from "./arrow_sample";
import type { CallTable } from "./call_table";

const chosenColumnsPerColumn = 3;

export class MessageTable {
  private count = 0;
  private readonly sender: Uint32Array;
  private readonly receiver: Uint32Array;
  private readonly senderRow: Uint32Array;
  private readonly receiverRow: Uint32Array;
  private readonly postedRow: Int32Array;
  private readonly from: Float64Array;
  private readonly to: Float64Array;

  constructor(private readonly calls: CallTable) {
    const size = calls.action.reduce((sum, _, at) => sum + (calls.senderRow(at) < 0 ? 0 : 1), 0);
    this.sender = new Uint32Array(size);
    this.receiver = new Uint32Array(size);
    this.senderRow = new Uint32Array(size);
    this.receiverRow = new Uint32Array(size);
    this.postedRow = new Int32Array(size);
    this.from = new Float64Array(size);
    this.to = new Float64Array(size);
    for (let rank = 0; rank < calls.ranks; rank++) {
      for (let row = calls.firstRow[rank]; row < calls.firstRow[rank + 1]; row++) this.addReceived(rank, row);
    }
  }

  private addReceived(rank: number, row: number): void {
    const { calls } = this;
    for (let operation = calls.firstOperation[row]; operation < calls.firstOperation[row + 1]; operation++) {
      const senderRow = calls.senderRow(operation);
      if (senderRow < 0) continue;
      const at = this.count++;
      this.sender[at] = calls.peer[operation];
      this.receiver[at] = rank;
      this.senderRow[at] = senderRow;
      this.receiverRow[at] = row;
      this.postedRow[at] = calls.startRow[operation];
      this.from[at] = calls.start(senderRow);
      this.to[at] = calls.end(row);
    }
  }

  private message(at: number): Message {
    const id = (rank: number, row: number) => ({ rank, index: row - this.calls.firstRow[rank] });
    return {
      sender: id(this.sender[at], this.senderRow[at]),
      receiver: id(this.receiver[at], this.receiverRow[at]),
      from: this.from[at],
      to: this.to[at],
    };
  }

  receivedIn(row: number, limit: number): Message[] {
    let [low, high] = [0, this.count];
    while (low < high) {
      const middle = (low + high) >>> 1;
      if (this.receiverRow[middle] < row) low = middle + 1;
      else high = middle;
    }
    const found: Message[] = [];
    for (let at = low; this.receiverRow[at] === row && found.length < limit; at++)
      found.push(this.message(at));
    return found;
  }

  /** Those that the row sent, posted a receive for, or waited to send. */
  matchedTo(row: number, limit: number): Message[] {
    const { calls } = this;
    const peersBySend = new Map<number, number[]>();
    for (let at = calls.firstOperation[row]; at < calls.firstOperation[row + 1]; at++) {
      const send = calls.startRow[at];
      if (send >= 0 && calls.startAction[at] === action.send)
        peersBySend.set(send, [...(peersBySend.get(send) ?? []), calls.peer[at]]);
    }
    const found: Message[] = [];
    for (let at = 0; at < this.count && found.length < limit; at++) {
      const own = this.senderRow[at] === row || this.postedRow[at] === row;
      if (own || peersBySend.get(this.senderRow[at])?.includes(this.receiver[at]))
        found.push(this.message(at));
    }
    return found;
  }

  inView(query: PictureQuery): Pick<Picture, "messages" | "messagesInView"> {
    const { arrowGrid: grid, ranks, chosenRank } = query;
    if (grid === null) return { messages: [], messagesInView: null };
    const others = new ArrowSample(query, grid.columns, grid.rows);
    const chosen = new ArrowSample(query, chosenColumnsPerColumn * grid.columns, 2);
    const gridRow = new Int32Array(this.calls.ranks).fill(-1);
    ranks.list().forEach((rank, position) => (gridRow[rank] = (position * grid.rows) / ranks.size));

    for (let at = 0; at < this.count; at++) {
      if (this.to[at] < query.from || this.from[at] > query.to) continue;
      const [sender, receiver] = [this.sender[at], this.receiver[at]];
      const row = gridRow[receiver] >= 0 ? gridRow[receiver] : gridRow[sender];
      if (row < 0) continue;
      if (sender === chosenRank || receiver === chosenRank)
        chosen.offer(at, this.to[at], sender === chosenRank ? 0 : 1);
      else others.offer(at, this.to[at], row);
    }
    return {
      messages: [...others.taken(), ...chosen.taken()].map((at) => this.message(at)),
      messagesInView: others.offered + chosen.offered,
    };
  }
}
