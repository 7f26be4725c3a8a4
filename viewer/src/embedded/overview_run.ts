// Answers for a run of which the report holds only one picture and one summary, both of its whole runtime.
import type { Picture, PictureQuery } from "../data/source";
import type { RangeSummary } from "../data/summary";
import { Raster } from "./raster";

export interface Overview {
  ranksPerRow: number;
  columns: number;
  summary: RangeSummary;
}

export class OverviewRun {
  constructor(
    private readonly whole: Picture,
    private readonly overview: Overview,
    private readonly runtime: number,
  ) {}

  picture(query: PictureQuery): Picture {
    const { columns, ranksPerRow } = this.overview;
    const slice = this.runtime / columns;
    const firstColumn = Math.max(Math.floor(query.from / slice), 0);
    const endColumn = Math.min(Math.ceil(query.to / slice), columns);
    const raster = new Raster(query);
    const planes = raster.fill((ranks) => {
      const ranksByRow = new Map<number, number>();
      for (const row of ranks.map((rank) => Math.floor(rank / ranksPerRow)))
        ranksByRow.set(row, (ranksByRow.get(row) ?? 0) + 1);
      for (const [row, count] of ranksByRow) {
        this.whole.planes.forEach((plane, activity) => {
          for (let column = firstColumn; plane.length > 0 && column < endColumn; column++) {
            const share = plane[row * columns + column];
            if (share > 0) raster.add(column * slice, (column + 1) * slice, activity, (count * share) / 255);
          }
        });
      }
    });
    return { ...this.whole, planes };
  }

  summary(): RangeSummary {
    return this.overview.summary;
  }

  callAt(): null {
    return null;
  }

  awaited(): [] {
    return [];
  }

  call(): null {
    return null;
  }
}
