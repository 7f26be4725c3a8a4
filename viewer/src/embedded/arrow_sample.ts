// The choice of messages to draw: all while they are few, and otherwise one for each cell of a grid. Every
// arrow is a real message, and none is merged or moved.
import type { Interval } from "../data/source";

// A whole pattern of arrows reads well at a density at which a sample of it would be clutter.
const unthinnedPerCell = 4;

/** The same for a message at every zoom, and unrelated to its peer, so that no pair of ranks is favoured. */
function lot(message: number): number {
  let mixed = Math.imul(message + 1, 0x9e3779b1);
  mixed = Math.imul(mixed ^ (mixed >>> 15), 0x85ebca6b);
  return (mixed ^ (mixed >>> 13)) >>> 0;
}

export class ArrowSample {
  offered = 0;
  private readonly all: number[] = [];
  private readonly winners: Int32Array;
  // Cells are tied to the run's time and not to the window, so that panning keeps the same arrows.
  private readonly cellTime: number;
  private readonly firstColumn: number;

  constructor(
    window: Interval,
    private readonly columns: number,
    private readonly rows: number,
  ) {
    this.cellTime = (window.to - window.from) / columns;
    this.firstColumn = Math.floor(window.from / this.cellTime);
    this.winners = new Int32Array((columns + 1) * rows).fill(-1);
  }

  offer(message: number, arrival: number, row: number): void {
    const { winners } = this;
    if (++this.offered <= unthinnedPerCell * winners.length) this.all.push(message);
    const column = Math.min(Math.floor(arrival / this.cellTime) - this.firstColumn, this.columns);
    const cell = column * this.rows + row;
    if (winners[cell] < 0 || lot(message) < lot(winners[cell])) winners[cell] = message;
  }

  taken(): number[] {
    return this.all.length === this.offered ? this.all : [...this.winners].filter((message) => message >= 0);
  }
}
