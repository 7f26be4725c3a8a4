import * as Plot from "@observablehq/plot";
import type { HeatMap } from "./findings";
import { spell } from "./spell";
import { below, frame, indexesThatFit, rowLabels, tipStyle, widthOf } from "./style";

interface Cell {
  row: number;
  column: number;
  value: number;
}

export interface ColourScale {
  least: number;
  greatest: number;
  logarithmic: boolean;
}

/** One for all these maps, so that a colour means the same in each. */
export function colourScaleOf(maps: HeatMap[]): ColourScale {
  const values = maps.flatMap((map) => map.values.flatMap((value) => value ?? [])).sort((a, b) => a - b);
  const logarithmic = maps.some(({ value }) => value.logarithmic) && values.some((value) => value > 0);
  const fromZero = maps.some((map) => map.fromZero);
  const least = (logarithmic ? values.find((value) => value > 0) : fromZero ? 0 : values.at(0)) ?? 0;
  return { least, greatest: values.at(-1) ?? 0, logarithmic };
}

// Viridis rises steadily in lightness, so it reads the same with any colour vision.
const scheme = "viridis";

/** For CSS, from the least value's colour to the greatest's. */
export function gradient(): string {
  const scale = Plot.scale({ color: { scheme, type: "linear", domain: [0, 8] } });
  return `linear-gradient(to right, ${Array.from({ length: 9 }, (_, at) => String(scale.apply(at))).join()})`;
}

export function plotHeat(
  map: HeatMap,
  width: number,
  { least, greatest, logarithmic }: ColourScale,
): Plot.PlotOptions {
  const { columns, rows } = map;
  const { unit, label } = map.value;
  const cells: Cell[] = map.values.flatMap((value, at) =>
    value === null ? [] : [{ row: Math.floor(at / columns.length), column: at % columns.length, value }],
  );
  const middle = logarithmic ? Math.sqrt(least * greatest) : (least + greatest) / 2;

  const { margin, axis, height } = rowLabels(rows, width, Math.min(30 * Math.max(rows.length, 1), 480));
  const room = width - margin - 26;
  const text = ({ value }: Cell) => spell(value, unit);
  const labelled = height / rows.length >= 14 && room / columns.length >= widthOf(cells.map(text)) + 4;
  const place = { x: "column", y: "row" };
  const describe = (cell: Cell) =>
    `${map.xLabel}: ${columns[cell.column]}\n${map.yLabel}: ${rows[cell.row]}\n${label}: ${text(cell)}`;
  // Each of a few columns keeps its label, upright if need be.
  const upright = room / columns.length < widthOf(columns) + 8 && room / columns.length >= 14;
  const marginBottom = 40 + (upright ? widthOf(columns) - 6 : 0);
  return {
    ...frame(width, height + 24 + marginBottom),
    marginBottom,
    marginLeft: margin,
    x: {
      ...below,
      type: "band",
      domain: [...columns.keys()],
      label: map.xLabel,
      ticks: indexesThatFit(columns.length, room, upright ? 14 : widthOf(columns) + 8),
      tickRotate: upright ? -90 : 0,
      tickFormat: (column: number) => columns[column],
      tickSize: 0,
    },
    y: { type: "band", domain: [...rows.keys()] },
    padding: Math.max(rows.length, columns.length) > 48 ? 0 : 0.04,
    round: false,
    color: { type: logarithmic ? "log" : "linear", scheme, domain: [least, greatest], clamp: true },
    marks: [
      Plot.axisY({ ...axis, label: map.yLabel, labelAnchor: "top" }),
      Plot.cell(cells, { ...place, fill: ({ value }: Cell) => Math.max(value, least) }),
      labelled
        ? Plot.text(cells, { ...place, text, fill: ({ value }: Cell) => (value >= middle ? "#000" : "#fff") })
        : null,
      Plot.tip(cells, Plot.pointer({ ...tipStyle, ...place, title: describe })),
    ],
  };
}
