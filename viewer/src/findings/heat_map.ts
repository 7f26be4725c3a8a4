import * as Plot from "@observablehq/plot";
import type { HeatMap } from "./findings";
import { spell, spellTick } from "./spell";
import { below, frame, indexesThatFit, rowLabels, tipStyle, widthOf } from "./style";

interface Cell {
  row: number;
  column: number;
  value: number;
}

export function plotHeat(map: HeatMap, width: number): Plot.PlotOptions {
  const { columns, rows } = map;
  const { unit, label } = map.value;
  const cells: Cell[] = map.values.flatMap((value, at) =>
    value === null ? [] : [{ row: Math.floor(at / columns.length), column: at % columns.length, value }],
  );
  const values = cells.map(({ value }) => value).sort((a, b) => a - b);
  const logarithmic = map.value.logarithmic && values.some((value) => value > 0);
  const least = (logarithmic ? values.find((value) => value > 0) : map.fromZero ? 0 : values.at(0)) ?? 0;
  const greatest = values.at(-1) ?? 0;
  const middle = logarithmic ? Math.sqrt(least * greatest) : (least + greatest) / 2;

  const height = Math.min(30 * Math.max(rows.length, 1), 480);
  const { margin, axis } = rowLabels(rows, width, height);
  const room = width - margin - 26;
  const text = ({ value }: Cell) => spell(value, unit);
  const labelled = height / rows.length >= 14 && room / columns.length >= widthOf(cells.map(text)) + 4;
  const place = { x: "column", y: "row" };
  const describe = (cell: Cell) =>
    `${map.xLabel}: ${columns[cell.column]}\n${map.yLabel}: ${rows[cell.row]}\n${label}: ${text(cell)}`;
  return {
    ...frame(width, height + 64),
    marginLeft: margin,
    x: {
      ...below,
      type: "band",
      domain: [...columns.keys()],
      label: map.xLabel,
      ticks: indexesThatFit(columns.length, room, widthOf(columns) + 8),
      tickFormat: (column: number) => columns[column],
      tickSize: 0,
    },
    y: { type: "band", domain: [...rows.keys()] },
    padding: Math.max(rows.length, columns.length) > 48 ? 0 : 0.04,
    round: false,
    // Viridis rises steadily in lightness, so it reads the same with any colour vision.
    color: {
      type: logarithmic ? "log" : "linear",
      scheme: "viridis",
      domain: [least, greatest],
      clamp: true,
      label,
      legend: least < greatest,
      ticks: [least, middle, greatest],
      tickFormat: (tick: number) => spellTick(tick, unit),
      ...{ marginLeft: 28, marginRight: 28, width: 280 },
    },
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
