// The ranks' colours, one pixel a cell, and the profile that stacks the same time.
import { rowCount, type Picture, type PictureQuery } from "../data/source";
import type { Palette } from "./palette";
import { contextOf, point, type Shape } from "./shapes";

export interface Pictured {
  query: PictureQuery;
  picture: Picture;
}

function shownPlanes({ planes }: Picture, palette: Palette, hidden: number[]) {
  return planes
    .map((plane, activity) => ({ plane, colour: palette.activities[activity] }))
    .filter(({ plane }, activity) => plane.length > 0 && !hidden.includes(activity));
}

/** A cell's colour is the mean of its activities' colours, by their shares. What none covers is clear. */
export function drawColours(
  canvas: HTMLCanvasElement,
  { query, picture }: Pictured,
  palette: Palette,
  hidden: number[],
): void {
  const context = contextOf(canvas, query.columns, rowCount(query));
  const image = context.createImageData(canvas.width, canvas.height);
  const pixels = new Uint32Array(image.data.buffer);
  const planes = shownPlanes(picture, palette, hidden);
  const sums = new Int32Array(4 * query.columns);
  for (let first = 0; first < pixels.length; first += query.columns) {
    sums.fill(0);
    for (const { plane, colour } of planes)
      addRow(sums, plane.subarray(first, first + query.columns), colour);
    mixRow(sums, pixels.subarray(first, first + query.columns));
  }
  context.putImageData(image, 0, 0);
}

function addRow(sums: Int32Array, shares: Uint8Array, [red, green, blue]: number[]): void {
  for (let column = 0; column < shares.length; column++) {
    const share = shares[column];
    sums[4 * column] += share * red;
    sums[4 * column + 1] += share * green;
    sums[4 * column + 2] += share * blue;
    sums[4 * column + 3] += share;
  }
}

function mixRow(sums: Int32Array, pixels: Uint32Array): void {
  for (let column = 0; column < pixels.length; column++) {
    const covered = sums[4 * column + 3];
    if (covered === 0) continue;
    const scale = 1 / covered;
    const red = sums[4 * column] * scale + 0.5;
    const green = sums[4 * column + 1] * scale + 0.5;
    const blue = sums[4 * column + 2] * scale + 0.5;
    pixels[column] = red | (green << 8) | (blue << 16) | (Math.min(covered, 255) << 24);
  }
}

/** Stacks each column's shares over all ranks: what a blend of many colours no longer tells. */
export function profileShapes(
  { query, picture }: Pictured,
  size: { width: number; height: number },
  palette: Palette,
  hidden: number[],
): Shape[] {
  const { columns, ranks, ranksPerRow } = query;
  const stacked = new Float64Array(columns);
  const layers = shownPlanes(picture, palette, hidden).map(({ plane, colour }) => {
    for (let row = 0; row < rowCount(query); row++) {
      const weight = Math.min(ranksPerRow, ranks.size - row * ranksPerRow) / (255 * ranks.size);
      for (let column = 0; column < columns; column++)
        stacked[column] += weight * plane[row * columns + column];
    }
    let path = `M${point(0, size.height)}`;
    let last = size.height;
    stacked.forEach((share, column) => {
      const top = size.height - Math.round(size.height * share);
      if (top !== last) path += `H${Math.round((column * size.width) / columns)}V${(last = top)}`;
    });
    return { path: `${path}H${size.width}V${size.height}z`, fill: `rgb(${colour.join()})` };
  });
  return layers.reverse();
}
