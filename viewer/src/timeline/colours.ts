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

// A zoom waits for this mixing, so a colour's three channels are added at once, in 10 bits each of one integer.
// They count in thirds, which keeps the rounding of several shares below one step of a byte.
const thirds = 3;

/** By share: that much of the colour. */
function portionsOf([red, green, blue]: number[]): Int32Array {
  return new Int32Array(256).map((_, share) => {
    const portion = (channel: number) => Math.round((thirds * channel * share) / 255);
    return portion(red) | (portion(green) << 10) | (portion(blue) << 20);
  });
}

/** By the sum of the shares: what turns a sum of portions into a byte, in 65,536ths. */
const scales = new Int32Array(512).map((_, covered) => covered && (65536 * 255) / (thirds * covered));

/** Kept from picture to picture, since fresh memory costs as much as the mixing. */
let scratch: { image: ImageData; covered: Uint16Array } | undefined;

function clearedScratch(width: number, height: number) {
  if (scratch?.image.width !== width || scratch.image.height !== height)
    scratch = { image: new ImageData(width, height), covered: new Uint16Array(width * height) };
  scratch.image.data.fill(0);
  scratch.covered.fill(0);
  return scratch;
}

/** A cell's colour is the mean of its activities' colours, by their shares. What none covers is clear. */
export function drawColours(
  canvas: HTMLCanvasElement,
  { query, picture }: Pictured,
  palette: Palette,
  hidden: number[],
): void {
  const context = contextOf(canvas, query.columns, rowCount(query));
  const { image, covered } = clearedScratch(canvas.width, canvas.height);
  const pixels = new Int32Array(image.data.buffer);
  for (const { plane, colour } of shownPlanes(picture, palette, hidden))
    addPlane(pixels, covered, plane, portionsOf(colour));
  finishPixels(pixels, covered);
  context.putImageData(image, 0, 0);
}

function addPlane(sums: Int32Array, covered: Uint16Array, plane: Uint8Array, portions: Int32Array): void {
  for (let cell = 0, end = plane.length; cell < end; cell++) {
    const share = plane[cell];
    if (share === 0) continue;
    sums[cell] += portions[share];
    covered[cell] += share;
  }
}

function finishPixels(sums: Int32Array, covered: Uint16Array): void {
  for (let cell = 0, end = sums.length; cell < end; cell++) {
    const sum = sums[cell];
    const alpha = covered[cell];
    const scale = scales[alpha & 511];
    const red = ((sum & 1023) * scale + 32768) >> 16;
    const green = (((sum >> 10) & 1023) * scale + 32768) >> 16;
    const blue = ((sum >> 20) * scale + 32768) >> 16;
    sums[cell] = red | (green << 8) | (blue << 16) | (Math.min(alpha, 255) << 24);
  }
}

/** Over the first rows, four at a time. */
function sumColumns(plane: Uint8Array, columns: number, rows: number): Int32Array {
  const sums = new Int32Array(columns);
  let row = 0;
  for (; row + 4 <= rows; row += 4) {
    for (let column = 0, at = row * columns; column < columns; column++, at++)
      sums[column] += plane[at] + plane[at + columns] + plane[at + 2 * columns] + plane[at + 3 * columns];
  }
  for (; row < rows; row++) {
    for (let column = 0; column < columns; column++) sums[column] += plane[row * columns + column];
  }
  return sums;
}

/** Stacks each column's shares over all ranks: what a blend of many colours no longer tells. */
export function profileShapes(
  { query, picture }: Pictured,
  size: { width: number; height: number },
  palette: Palette,
  hidden: number[],
): Shape[] {
  const { columns, ranks, ranksPerRow } = query;
  const lastRow = rowCount(query) - 1;
  const ranksInLastRow = ranks.size - lastRow * ranksPerRow;
  const stacked = new Float64Array(columns);
  const layers = shownPlanes(picture, palette, hidden).map(({ plane, colour }) => {
    sumColumns(plane, columns, lastRow).forEach((sum, column) => {
      const ofRanks = ranksPerRow * sum + ranksInLastRow * plane[lastRow * columns + column];
      stacked[column] += ofRanks / (255 * ranks.size);
    });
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
