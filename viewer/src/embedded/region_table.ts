// In which named regions the gap before each call lies, by the rules of src/web/query/survey.cpp.
import { action } from "../data/operation";
import type { CallTable } from "./call_table";

const mostRegions = 32;
const none: readonly number[] = [];

export class RegionTable {
  /** By row, as far as any is in a region. Rows between two marks share one list. */
  private readonly open: (readonly number[])[] = [];

  constructor(calls: CallTable) {
    if (!calls.action.includes(action.enter)) return;
    for (let rank = 0; rank < calls.ranks; rank++) {
      let regions = none;
      for (let row = calls.firstRow[rank]; row < calls.firstRow[rank + 1]; row++) {
        this.open.push(regions);
        if (calls.firstOperation[row] === calls.firstOperation[row + 1]) continue;
        const mark = calls.action[calls.firstOperation[row]];
        const left = mark === action.leave ? regions.lastIndexOf(calls.function[row]) : -1;
        if (mark === action.enter) regions = [...regions, calls.function[row]].slice(-mostRegions);
        else if (left >= 0) regions = regions.filter((_, at) => at !== left);
      }
    }
  }

  /** The functions that name them, outermost first. */
  openAt(row: number): readonly number[] {
    return this.open.at(row) ?? none;
  }
}
