import * as Plot from "@observablehq/plot";
import type { LineChart, Mark, Quantity } from "./findings";
import { spell, spellTick } from "./spell";
import { below, frame, lookOf, tipStyle, widthOf } from "./style";

interface Drawn {
  name: string;
  x: number;
  y: number;
  low?: number;
  high?: number;
}

export function seriesNames(chart: LineChart): string[] {
  return [...new Set(chart.series.map(({ name }) => name))];
}

function fits(value: number | null | undefined, axis: Quantity): value is number {
  return typeof value === "number" && (value > 0 || !axis.logarithmic);
}

function drawable(chart: LineChart, { name, points }: LineChart["series"][number]): Drawn[] {
  return points.flatMap(({ x, y, low, high }) => {
    if (!fits(x, chart.x) || !fits(y, chart.y)) return [];
    const interval = fits(high, chart.y) && { low: fits(low, chart.y) ? low : y, high };
    return [{ name, x, y, ...interval }];
  });
}

/** Round values across the range: powers of ten, with 2 and 5 times them, or of two for counts. */
function logarithmicTicks(values: number[], base: 2 | 10, most: number): number[] | undefined {
  const least = values.reduce((a, b) => Math.min(a, b), Infinity);
  const greatest = values.reduce((a, b) => Math.max(a, b), 0);
  const first = Math.floor(Math.log(least) / Math.log(base));
  const span = Math.ceil(Math.log(greatest) / Math.log(base)) - first;
  const step = Math.max(1, Math.ceil(span / most));
  const factors = base === 10 && 3 * span <= most + 3 ? [1, 2, 5] : [1];
  const ticks = Array.from({ length: span / step + 1 }, (_, at) => base ** (first + at * step))
    .flatMap((power) => factors.map((factor) => factor * power))
    .filter((tick) => tick >= least && tick <= greatest);
  return ticks.length >= 2 ? ticks : [least, greatest];
}

function scaleOf(axis: Quantity, values: number[], mostTicks: number): Plot.ScaleOptions {
  const scale = { label: axis.label, grid: true, tickFormat: (tick: number) => spellTick(tick, axis.unit) };
  const counts = axis.unit === "number" && values.every(Number.isInteger);
  if (!axis.logarithmic || values.length === 0) {
    const few = counts && values.every((value) => Math.abs(value) <= mostTicks);
    return { ...scale, ticks: few ? [...new Set(values)] : mostTicks };
  }
  const binary = counts && values.some((value) => value > 1 && Number.isInteger(Math.log2(value)));
  // A log scale would leave out the labels of ticks that it finds too close, or not round in its base.
  return {
    ...scale,
    type: "log",
    base: binary ? 2 : 10,
    ticks: logarithmicTicks(values, binary ? 2 : 10, mostTicks),
  };
}

function seriesMarks(chart: LineChart, points: Drawn[], index: number): Plot.Markish[] {
  const { name, stroke } = chart.series[index];
  const { colour, symbol } = lookOf(seriesNames(chart).indexOf(name));
  const spread = points.some((point) => point.high !== undefined);
  const interval = { x: "x", y1: (at: Drawn) => at.low ?? at.y, y2: (at: Drawn) => at.high ?? at.y };
  const joined = stroke !== "dots" && points.length > 1;
  const strokeDasharray = stroke === "dashed" ? "5 4" : undefined;
  return [
    spread && joined ? Plot.areaY(points, { ...interval, fill: colour, fillOpacity: 0.16 }) : null,
    spread && !joined ? Plot.ruleX(points, { ...interval, stroke: colour, strokeWidth: 1.5 }) : null,
    joined ? Plot.line(points, { x: "x", y: "y", stroke: colour, strokeWidth: 1.8, strokeDasharray }) : null,
    stroke === "lineAndDots" || !joined
      ? Plot.dot(points, { x: "x", y: "y", fill: colour, symbol, r: 3.5 })
      : null,
  ];
}

function rules(across: Mark[], along: Mark[]): Plot.Markish[] {
  const rule = { stroke: "var(--faint)", strokeDasharray: "2 3" };
  const text = { text: "label", fill: "var(--ink)", stroke: "var(--surface)", textAnchor: "end" } as const;
  return [
    Plot.ruleX(across, { ...rule, x: "at" }),
    Plot.ruleY(along, { ...rule, y: "at" }),
    Plot.text(across, { ...text, x: "at", frameAnchor: "top", rotate: -90, dx: 3 }),
    Plot.text(along, { ...text, y: "at", frameAnchor: "right", dy: -7 }),
  ];
}

export function plotLines(chart: LineChart, width: number): Plot.PlotOptions {
  const series = chart.series.map((each) => drawable(chart, each));
  const points = series.flat();
  const xMarks = chart.xMarks.filter(({ at }) => fits(at, chart.x));
  const yMarks = chart.yMarks.filter(({ at }) => fits(at, chart.y));
  const xs = [...points.map(({ x }) => x), ...xMarks.map(({ at }) => Number(at))];
  const ys = [
    ...points.flatMap(({ y, low, high }) => [y, low ?? y, high ?? y]),
    ...yMarks.map(({ at }) => Number(at)),
  ];
  const greatest = (values: number[], { unit }: Quantity) =>
    widthOf(["0.00 ms", spellTick(Math.round(values.reduce((a, b) => Math.max(a, b), 0)), unit)]);
  const describe = ({ name, x, y, low, high }: Drawn) =>
    [
      name,
      `${chart.x.label}: ${spell(x, chart.x.unit)}`,
      `${chart.y.label}: ${spell(y, chart.y.unit)}`,
      high === undefined ? "" : `from ${spell(low ?? y, chart.y.unit)} to ${spell(high, chart.y.unit)}`,
    ]
      .filter(Boolean)
      .join("\n");
  const xTicks = Math.max(2, Math.floor((width - 90) / (greatest(xs, chart.x) + 14)));
  return {
    ...frame(width, 290),
    marginLeft: greatest(ys, chart.y) + 20,
    x: { ...scaleOf(chart.x, xs, xTicks), ...below, inset: 8 },
    y: { ...scaleOf(chart.y, ys, 7), labelArrow: "none", zero: !chart.y.logarithmic, inset: 6 },
    marks: [
      series.map((drawn, index) => seriesMarks(chart, drawn, index)),
      rules(xMarks, yMarks),
      Plot.tip(points, Plot.pointer({ ...tipStyle, x: "x", y: "y", title: describe })),
    ],
  };
}
