// Unpacks what src/web/call_table.cpp wrote into one array a field, since a million objects would be slow.
// Calls stand rank after rank, and their place in that order is called their row.
import { Activity } from "../data/activity";
import type { MainFunction } from "../data/call_tree";
import { action, flags, isFileAction, noRank } from "../data/operation";
import type { Interval } from "../data/source";

/** A call and its gap are these pieces, one after the other, as in src/web/pieces.hpp. */
export enum Piece {
  GapComputing,
  NoCore,
  Asleep,
  Waiting,
  Computing,
  Rest,
}
export const pieceCount = 6;

const fixedActivities = [
  Activity.Computing,
  Activity.NoCore,
  Activity.Asleep,
  Activity.Waiting,
  Activity.Computing,
];

export interface CallTableSize {
  calls: number;
  operations: number;
}

class Unpacker {
  private at = 0;
  private readonly decoder = new TextDecoder("utf-8", { ignoreBOM: true });

  constructor(private readonly bytes: Uint8Array) {}

  number(): number {
    let value = 0;
    for (let weight = 1; ; weight *= 128) {
      if (this.at >= this.bytes.length) throw new Error("a run's data ends early");
      const byte = this.bytes[this.at++];
      value += (byte & 127) * weight;
      if (byte < 128) return value;
    }
  }

  signed(): number {
    return this.number() === 1 ? -this.number() : this.number();
  }

  text(): string {
    const length = this.number();
    return this.decoder.decode(this.bytes.subarray(this.at, (this.at += length)));
  }

  list<Item>(item: () => Item): Item[] {
    return Array.from({ length: this.number() }, item);
  }
}

export class CallTable {
  readonly functions: { name: string; activity: Activity; isInit: boolean }[];
  readonly sites: { function: string; file: string; line: number }[];
  readonly files: string[];
  /** By profile. */
  readonly mainFunctions: (MainFunction | null)[];

  // By rank.
  readonly host: string[] = [];
  readonly firstRow: Uint32Array;
  readonly rankEnd: Float64Array;

  // By row. Sites and sending calls count from 1, and 0 means none.
  readonly begin: Float64Array;
  readonly lengths: Float64Array;
  readonly function: Uint32Array;
  readonly site: Uint32Array;
  readonly profile: Uint32Array;
  readonly count: Float64Array;
  readonly marks: Uint8Array;
  readonly firstOperation: Uint32Array;

  // By operation.
  readonly action: Uint8Array;
  readonly flags: Uint16Array;
  readonly peer: Int32Array;
  readonly bytes: Float64Array;
  readonly tagOrFile: Int32Array;
  readonly senderOrOffset: Float64Array;
  /** Where its request started, or -1, and with which action. */
  readonly startRow: Int32Array;
  readonly startAction: Uint8Array;

  constructor(
    packed: Uint8Array,
    readonly ranks: number,
    { calls, operations }: CallTableSize,
  ) {
    this.firstRow = new Uint32Array(ranks + 1);
    this.rankEnd = new Float64Array(ranks);
    this.begin = new Float64Array(calls);
    this.lengths = new Float64Array(calls * pieceCount);
    this.function = new Uint32Array(calls);
    this.site = new Uint32Array(calls);
    this.profile = new Uint32Array(calls);
    this.count = new Float64Array(calls);
    this.marks = new Uint8Array(calls);
    this.firstOperation = new Uint32Array(calls + 1);
    this.action = new Uint8Array(operations);
    this.flags = new Uint16Array(operations);
    this.peer = new Int32Array(operations);
    this.bytes = new Float64Array(operations);
    this.tagOrFile = new Int32Array(operations);
    this.senderOrOffset = new Float64Array(operations);
    this.startRow = new Int32Array(operations);
    this.startAction = new Uint8Array(operations);

    const input = new Unpacker(packed);
    const resolution = input.number();
    this.functions = input.list(() => ({
      name: input.text(),
      activity: input.number(),
      isInit: input.number() === 1,
    }));
    this.sites = input.list(() => ({ function: input.text(), file: input.text(), line: input.number() }));
    this.files = input.list(() => input.text());
    this.mainFunctions = input
      .list(() => ({ name: input.text(), percent: input.number() }))
      .map((main) => (main.name === "" ? null : main));
    for (let rank = 0; rank < ranks; rank++) this.unpackRank(input, rank, resolution);
  }

  private unpackRank(input: Unpacker, rank: number, resolution: number): void {
    this.host[rank] = input.text();
    let time = input.signed() * resolution;
    let row = this.firstRow[rank];
    for (let named = input.number(); named !== 0; named = input.number(), row++) {
      this.begin[row] = time;
      this.function[row] = named - 1;
      this.site[row] = input.number();
      this.profile[row] = input.number();
      this.count[row] = input.number();
      this.marks[row] = input.number();
      for (let piece = 0; piece < pieceCount; piece++) {
        time += this.lengths[row * pieceCount + piece] = input.number() * resolution;
      }
      const end = (this.firstOperation[row + 1] = this.firstOperation[row] + input.number());
      for (let at = this.firstOperation[row]; at < end; at++) {
        this.action[at] = input.number();
        this.flags[at] = input.number();
        this.peer[at] = input.number() + noRank;
        this.bytes[at] = input.number();
        this.tagOrFile[at] = input.number();
        this.senderOrOffset[at] = input.number();
        const back = input.number();
        this.startRow[at] = back === 0 ? -1 : row + 1 - back;
        if (back > 0) this.startAction[at] = input.number();
      }
    }
    this.firstRow[rank + 1] = row;
    this.rankEnd[rank] = time;
  }

  length(row: number, piece: Piece): number {
    return this.lengths[row * pieceCount + piece];
  }

  activity(row: number, piece: Piece): Activity {
    return piece === Piece.Rest ? this.functions[this.function[row]].activity : fixedActivities[piece];
  }

  /** When the call itself starts, after its gap. */
  start(row: number): number {
    const at = row * pieceCount;
    return this.begin[row] + this.lengths[at] + this.lengths[at + 1] + this.lengths[at + 2];
  }

  end(row: number): number {
    const at = row * pieceCount;
    return this.start(row) + this.lengths[at + 3] + this.lengths[at + 4] + this.lengths[at + 5];
  }

  /** The rank's last row whose gap begins before `time`, or else its first. */
  rowAt(rank: number, time: number): number {
    let low = this.firstRow[rank];
    let high = this.firstRow[rank + 1];
    while (high - low > 1) {
      const middle = (low + high) >>> 1;
      if (this.begin[middle] < time) low = middle;
      else high = middle;
    }
    return low;
  }

  /** Calls `visit` for each of the rank's rows that may reach into the window. */
  visitRows(rank: number, { from, to }: Interval, visit: (row: number) => void): void {
    for (let row = this.rowAt(rank, from); row < this.firstRow[rank + 1] && this.begin[row] <= to; row++)
      visit(row);
  }

  sendsMessage(operation: number): boolean {
    const cancelled = (this.flags[operation] & flags.cancelled) !== 0;
    return this.action[operation] === action.send && !cancelled && this.peer[operation] >= 0;
  }

  /** The row that sent what this operation received, or -1. */
  senderRow(operation: number): number {
    const call = this.senderOrOffset[operation];
    const peer = this.peer[operation];
    if (call === 0 || peer < 0 || isFileAction(this.action[operation])) return -1;
    const row = this.firstRow[peer] + call - 1;
    return row < this.firstRow[peer + 1] ? row : -1;
  }
}
