import * as Plot from "@observablehq/plot";
import type { BarChart } from "./findings";
import { spell, spellTick } from "./spell";
import { below, colourOfPart, frame, rowLabels, tipStyle } from "./style";

interface Piece {
  row: number;
  part: number;
  value: number;
}

/** Stacked bars start at zero, so their axis is never logarithmic. */
export function plotBars({ length, parts, bars }: BarChart, width: number): Plot.PlotOptions {
  const pieces: Piece[] = bars.flatMap(({ values }, row) =>
    values.flatMap((value, part) => (value ? [{ row, part, value }] : [])),
  );
  const labels = bars.map(({ label }) => label);
  const { margin, axis, height } = rowLabels(labels, width, Math.min(22 * Math.max(bars.length, 1), 660));
  const stacked = { y: "row", x: "value", z: "part" };
  const describe = ({ row, part, value }: Piece) =>
    `${labels[row]}\n${parts.at(part) ?? length.label}: ${spell(value, length.unit)}`;
  return {
    ...frame(width, height + 44),
    marginTop: 4,
    marginLeft: margin,
    x: {
      ...below,
      label: length.label,
      grid: true,
      ticks: Math.max(2, (width - margin) / 90),
      tickFormat: (tick: number) => spellTick(tick, length.unit),
    },
    // Rows are known by number, since two may have one label.
    y: { type: "band", domain: [...labels.keys()], padding: bars.length > 100 ? 0 : 0.2, round: false },
    color: { type: "identity" },
    marks: [
      Plot.axisY(axis),
      Plot.barX(pieces, { ...stacked, fill: ({ part }: Piece) => colourOfPart(parts, part) }),
      Plot.ruleX([0], { stroke: "var(--faint)" }),
      Plot.tip(pieces, Plot.pointerY(Plot.stackX({ ...tipStyle, ...stacked, title: describe }))),
    ],
  };
}
