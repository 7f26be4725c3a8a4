// Answers for a run whose every call is in the report.
import { isFileAction } from "../data/operation";
import type {
  Awaited,
  Block,
  CallDetails,
  CallId,
  Interval,
  Operation,
  Picture,
  PictureQuery,
} from "../data/source";
import type { RangeSummary, SummaryQuery } from "../data/summary";
import { findAwaited } from "./awaited";
import { Piece, pieceCount, type CallTable } from "./call_table";
import { MessageTable } from "./message_table";
import { Raster } from "./raster";
import { RegionTable } from "./region_table";
import { summarise } from "./summarise";

const listedOperations = 8;
const listedMessages = 64;

export class DetailedRun {
  private readonly messages: MessageTable;
  private readonly regions: RegionTable;

  constructor(private readonly calls: CallTable) {
    this.messages = new MessageTable(calls);
    this.regions = new RegionTable(calls);
  }

  summary(query: SummaryQuery): RangeSummary {
    return summarise(this.calls, this.regions, query);
  }

  picture(query: PictureQuery): Picture {
    const { calls } = this;
    const raster = new Raster(query);
    const blocks: Block[] = [];
    const leastBlock = ((query.leastBlockColumns ?? Infinity) * (query.to - query.from)) / query.columns;
    const planes = raster.fill((ranks) => {
      for (const rank of ranks) {
        calls.visitRows(rank, query, (row) => {
          let time = calls.begin[row];
          for (let piece = 0; piece < pieceCount; piece++) {
            const length = calls.length(row, piece);
            if (length > 0) raster.add(time, (time += length), calls.activity(row, piece), 1);
          }
          if (time - calls.begin[row] >= leastBlock)
            blocks.push(...this.blocks(rank, row, query, leastBlock));
        });
      }
    });
    return { planes, blocks, ...this.messages.inView(query), rough: false, surveyed: 1 };
  }

  private blocks(rank: number, row: number, view: Interval, least: number): Block[] {
    const { calls } = this;
    let time = calls.begin[row];
    const pieces = Array.from({ length: pieceCount }, (_, piece) => ({
      from: time,
      to: (time += calls.length(row, piece)),
      activity: calls.activity(row, piece),
    }));
    const block = (all: typeof pieces, call: string | null, region: string | null): Block[] => {
      const { from, to } = { from: all[0].from, to: all[all.length - 1].to };
      const shown = to - from >= least && to > view.from && from < view.to;
      const mainFunction = call === null ? calls.mainFunctions[calls.profile[row]] : null;
      return shown
        ? [{ rank, call, region, mainFunction, parts: all.filter((part) => part.to > part.from) }]
        : [];
    };
    const region = this.regions.openAt(row).at(-1);
    return [
      ...block(
        pieces.slice(0, Piece.Waiting),
        null,
        region === undefined ? null : calls.functions[region].name,
      ),
      ...block(pieces.slice(Piece.Waiting), calls.functions[calls.function[row]].name, null),
    ];
  }

  callAt(rank: number, time: number): CallDetails | null {
    const { calls } = this;
    let row = calls.rowAt(rank, time);
    while (row + 1 < calls.firstRow[rank + 1] && calls.end(row) <= time) row++;
    return this.call({ rank, index: row - calls.firstRow[rank] }, false);
  }

  call({ rank, index }: CallId, matched: boolean): CallDetails | null {
    const { calls } = this;
    const callsOfRank = rank < calls.ranks ? calls.firstRow[rank + 1] - calls.firstRow[rank] : 0;
    if (!(index >= 0 && index < callsOfRank)) return null;
    const row = calls.firstRow[rank] + index;
    const firstOperation = calls.firstOperation[row];
    const operationCount = calls.firstOperation[row + 1] - firstOperation;
    return {
      rank,
      index,
      callsOfRank,
      from: calls.start(row),
      to: calls.end(row),
      name: calls.functions[calls.function[row]].name,
      activity: calls.activity(row, Piece.Rest),
      regions: this.regions.openAt(row).map((region) => calls.functions[region].name),
      count: calls.count[row],
      unmodelled: (calls.marks[row] & 1) !== 0,
      unfinished: (calls.marks[row] & 2) !== 0,
      host: calls.host[rank] || null,
      site: calls.sites[calls.site[row] - 1] ?? null,
      mainFunction: calls.mainFunctions[calls.profile[row]],
      gap: {
        from: calls.begin[row],
        to: calls.start(row),
        computing: calls.length(row, Piece.GapComputing),
        noCore: calls.length(row, Piece.NoCore),
        asleep: calls.length(row, Piece.Asleep),
      },
      waiting: calls.length(row, Piece.Waiting),
      computing: calls.length(row, Piece.Computing),
      operations: Array.from({ length: Math.min(operationCount, listedOperations) }, (_, offset) =>
        this.operation(firstOperation + offset),
      ),
      operationCount,
      messages: [
        ...this.messages.receivedIn(row, listedMessages),
        ...(matched ? this.messages.matchedTo(row, listedMessages) : []),
      ],
    };
  }

  awaited(id: CallId): Awaited[] {
    return findAwaited(this.calls, id);
  }

  private operation(at: number): Operation {
    const { calls } = this;
    const onFile = isFileAction(calls.action[at]);
    return {
      action: calls.action[at],
      flags: calls.flags[at],
      peer: calls.peer[at],
      bytes: calls.bytes[at],
      tag: onFile ? 0 : calls.tagOrFile[at],
      file: onFile ? calls.files[calls.tagOrFile[at]] : null,
      offset: onFile ? calls.senderOrOffset[at] : 0,
      started: calls.startRow[at] < 0 ? null : calls.startAction[at],
    };
  }
}
