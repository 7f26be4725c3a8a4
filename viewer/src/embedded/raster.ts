// Adds up which share of each cell of a picture each activity covers. However narrow a piece is, it counts
// for exactly its width, so that a crowded picture has the same proportions as the run.
import { activityCount } from "../data/activity";
import { rowCount, type PictureQuery } from "../data/source";

export class Raster {
  private readonly planes: Uint8Array[] = Array.from({ length: activityCount }, () => new Uint8Array());
  // How each column of the current row differs from the one before: a long piece costs no more than a short.
  private readonly steps: Float64Array;
  private readonly columnsPerTime: number;

  constructor(private readonly query: PictureQuery) {
    this.steps = new Float64Array((query.columns + 2) * activityCount);
    this.columnsPerTime = query.columns / (query.to - query.from);
  }

  /** Calls `addRanks` for each row, which must add() what these ranks did. */
  fill(addRanks: (ranks: number[]) => void): Uint8Array[] {
    const { ranks, ranksPerRow } = this.query;
    for (let row = 0; row < rowCount(this.query); row++) {
      const ofRow = ranks.slice(row * ranksPerRow, ranksPerRow).list();
      addRanks(ofRow);
      this.finishRow(row, ofRow.length);
    }
    return this.planes;
  }

  /** `weight` is 1 for a whole rank. */
  add(from: number, to: number, activity: number, weight: number): void {
    this.step(from, activity, weight);
    this.step(to, activity, -weight);
  }

  private step(time: number, activity: number, height: number): void {
    const x = Math.min(Math.max((time - this.query.from) * this.columnsPerTime, 0), this.query.columns);
    const column = Math.floor(x);
    const at = column * activityCount + activity;
    this.steps[at] += height * (1 - x + column);
    this.steps[at + activityCount] += height * (x - column);
  }

  private finishRow(row: number, ranks: number): void {
    const { steps, planes } = this;
    const { columns } = this.query;
    for (let activity = 0; activity < activityCount; activity++) {
      for (let column = 0, level = 0; column < columns; column++) {
        level += steps[column * activityCount + activity];
        const share = Math.round((255 * level) / ranks);
        if (share <= 0) continue;
        if (planes[activity].length === 0) planes[activity] = new Uint8Array(rowCount(this.query) * columns);
        planes[activity][row * columns + column] = Math.min(share, 255);
      }
    }
    steps.fill(0);
  }
}
