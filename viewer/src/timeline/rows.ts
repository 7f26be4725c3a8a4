// Where a run's ranks lie on the screen, in CSS pixels. When they outnumber the pixels, a row blends several.
import type { RankSet } from "../data/rank_set";
import { clamp } from "./view";

const tallestRow = 28;
/** Up to here every rank has a readable row. */
export const fewRanks = 16;

export class Rows {
  readonly ranksPerRow: number;
  readonly count: number;
  readonly rowHeight: number;

  constructor(
    readonly ranks: RankSet,
    maxHeight: number,
  ) {
    this.ranksPerRow = Math.ceil(ranks.size / maxHeight);
    this.count = Math.ceil(ranks.size / this.ranksPerRow);
    this.rowHeight = Math.min(Math.floor(maxHeight / this.count), tallestRow);
  }

  get height(): number {
    return this.count * this.rowHeight;
  }

  get fitsText(): boolean {
    return this.rowHeight >= 14;
  }

  top(rank: number): number {
    return Math.floor(this.ranks.positionOf(rank) / this.ranksPerRow) * this.rowHeight;
  }

  /** Of a rank that is not shown: the line between the rows where it would be. */
  middle(rank: number): number {
    return this.top(rank) + (this.ranks.has(rank) ? this.rowHeight / 2 : 0);
  }

  rankAt(y: number): number {
    return this.ranks.at(clamp(Math.floor((y / this.rowHeight) * this.ranksPerRow), 0, this.ranks.size - 1));
  }

  /** All ranks if their names fit, or else round ones. */
  namedRanks(): number[] {
    const step = this.fitsText ? 1 : 2 ** Math.ceil(Math.log2((20 * this.ranksPerRow) / this.rowHeight));
    const named = [];
    const first = (step - (this.ranks.at(0) % step)) % step;
    for (let position = first; position < this.ranks.size; position += step)
      named.push(this.ranks.at(position));
    return named;
  }
}
