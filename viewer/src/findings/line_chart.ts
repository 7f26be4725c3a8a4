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

/**
 * Round values across the range, no closer than a `most`th of it: powers of ten, with as many of their multiples as
 * fit, or powers of two for counts.
 */
function logarithmicTicks(values: number[], base: 2 | 10, most: number): number[] {
  const [least, greatest] = extentOf(values);
  const exponent = (value: number) => Math.log(value) / Math.log(base);
  const room = (exponent(greatest) - exponent(least)) / most;
  const multiples = [
    [1, 1.2, 1.5, 2, 2.5, 3, 4, 5, 6, 8],
    [1, 1.5, 2, 3, 5, 7],
    [1, 2, 5],
    [1, 3],
  ];
  const fit = (each: number[]) =>
    each.every((factor, at) => exponent((each.at(at + 1) ?? 10) / factor) >= room);
  const factors = (base === 10 ? multiples.find(fit) : undefined) ?? [1];
  const [first, step] = [Math.floor(exponent(least)), Math.max(1, Math.ceil(room))];
  const ticks = Array.from(
    { length: (exponent(greatest) - first) / step + 2 },
    (_, at) => base ** (first + at * step),
  )
    .flatMap((power) => factors.map((factor) => factor * power))
    .filter((tick) => tick >= least && tick <= greatest);
  return ticks.length >= 2 ? ticks : [...new Set([least, greatest])];
}

function scaleOf(axis: Quantity, values: number[], mostTicks: number) {
  const counts = axis.unit === "number" && values.every(Number.isInteger);
  const logarithmic = axis.logarithmic && values.length > 0;
  const few = counts && values.every((value) => Math.abs(value) <= mostTicks);
  const binary = counts && values.some((value) => value > 1 && Number.isInteger(Math.log2(value)));
  const ticks = logarithmic
    ? logarithmicTicks(values, binary ? 2 : 10, mostTicks)
    : few
      ? [...new Set(values)]
      : mostTicks;
  return {
    scale: { type: logarithmic ? "log" : "linear", grid: true, ticks } satisfies Plot.ScaleOptions,
    // Given a tickFormat, a log scale would leave out the labels of ticks that are not round in its base.
    axis: {
      ticks,
      text: (tick: number) => spellTick(tick, axis.unit),
      label: logarithmic ? `${axis.label} (logarithmic)` : axis.label,
      labelArrow: "none" as const,
    },
  };
}

function coincide(a: Drawn[], b: Drawn[]): boolean {
  return (
    a.length === b.length &&
    a.every(({ x, y }, at) => x === b[at].x && Math.abs(y - b[at].y) <= 0.002 * Math.abs(y))
  );
}

function seriesMarks(chart: LineChart, all: Drawn[][], index: number): Plot.Markish[] {
  const points = all[index];
  // One that later ones would hide is drawn wider, so that a tie shows as one.
  const hiders = all.filter(
    (other, at) => at > index && other[0]?.name !== points[0]?.name && coincide(points, other),
  );
  const extra = chart.series[index].stroke === "dashed" ? 0 : 2 * Math.min(hiders.length, 3);
  const { name, stroke } = chart.series[index];
  const { colour, symbol } = lookOf(seriesNames(chart).indexOf(name));
  const spread = points.some((point) => point.high !== undefined);
  const interval = { x: "x", y1: (at: Drawn) => at.low ?? at.y, y2: (at: Drawn) => at.high ?? at.y };
  const joined = stroke !== "dots" && points.length > 1;
  const strokeDasharray = stroke === "dashed" ? "5 4" : undefined;
  return [
    spread && joined ? Plot.areaY(points, { ...interval, fill: colour, fillOpacity: 0.16 }) : null,
    spread && !joined ? Plot.ruleX(points, { ...interval, stroke: colour, strokeWidth: 1.5 }) : null,
    joined
      ? Plot.line(points, { x: "x", y: "y", stroke: colour, strokeWidth: 1.8 + 2 * extra, strokeDasharray })
      : null,
    stroke === "lineAndDots" || !joined
      ? Plot.dot(points, { x: "x", y: "y", fill: colour, symbol, r: 3.5 + extra })
      : null,
  ];
}

/** The rule of a series has its colour and its shape. Rules that lie too close for two labels share one. */
function rules(
  chart: LineChart,
  across: Mark[],
  along: Mark[],
  pixelOf: (x: number) => number,
): Plot.Markish[] {
  const rule = { stroke: "var(--faint)", strokeDasharray: "2 3" };
  const text = { text: "label", fill: "var(--ink)", stroke: "var(--surface)", textAnchor: "end" } as const;
  const names = seriesNames(chart);
  const owned = names.length > 1 ? across.filter(({ series }) => names.includes(series ?? "")) : [];
  const near = (a: Mark, b: Mark) => Math.abs(pixelOf(Number(a.at)) - pixelOf(Number(b.at))) < 24;
  const rightToLeft = [...across].sort((a, b) => Number(b.at) - Number(a.at));
  const labelled = rightToLeft.filter(
    (mark, at) => !rightToLeft.slice(0, at).some((other) => other.label === mark.label && near(mark, other)),
  );
  return [
    Plot.ruleX(
      across.filter((mark) => !owned.includes(mark)),
      { ...rule, x: "at" },
    ),
    ...owned.flatMap((mark, at) => {
      const { colour, symbol } = lookOf(names.indexOf(mark.series ?? ""));
      const dy = 8 * owned.slice(0, at).filter((other) => near(mark, other)).length;
      return [
        Plot.ruleX([mark], { ...rule, x: "at", stroke: colour, strokeWidth: 1.5 }),
        Plot.dot([mark], {
          x: "at",
          frameAnchor: "top",
          dy,
          stroke: colour,
          fill: "var(--surface)",
          symbol,
          r: 3.5,
        }),
      ];
    }),
    Plot.ruleY(along, { ...rule, y: "at" }),
    Plot.text(labelled, { ...text, x: "at", frameAnchor: "top", rotate: -90, dx: 6 }),
    Plot.text(along, { ...text, y: "at", frameAnchor: "right", dy: -7 }),
  ];
}

function heightsIn(chart: LineChart): number[] {
  return [
    ...chart.series
      .flatMap((each) => drawable(chart, each))
      .flatMap(({ y, low, high }) => [y, low ?? y, high ?? y]),
    ...chart.yMarks.flatMap(({ at }) => (fits(at, chart.y) ? at : [])),
  ];
}

function extentOf(values: number[]): [number, number] {
  return [
    values.reduce((a, b) => Math.min(a, b), Infinity),
    values.reduce((a, b) => Math.max(a, b), -Infinity),
  ];
}

/** All of `alike`, which the chart is one of, get the same vertical axis. */
export function plotLines(chart: LineChart, width: number, alike: LineChart[]): Plot.PlotOptions {
  const series = chart.series.map((each) => drawable(chart, each));
  const points = series.flat();
  const xMarks = chart.xMarks.filter(({ at }) => fits(at, chart.x));
  const yMarks = chart.yMarks.filter(({ at }) => fits(at, chart.y));
  const xs = [...points.map(({ x }) => x), ...xMarks.map(({ at }) => Number(at))];
  const ys = alike.flatMap(heightsIn);
  // A logarithmic axis has no zero to start from, and would blow the least difference up to its whole height.
  const [lowest, highest] = extentOf(ys);
  if (chart.y.logarithmic && ys.length > 0 && highest < 2 * lowest)
    ys.push(Math.sqrt((lowest * highest) / 2), Math.sqrt(lowest * highest * 2));
  const greatest = (values: number[], { unit }: Quantity) =>
    widthOf([
      unit.endsWith("Second") ? "500 Mbit/s" : "0.00 ms",
      spellTick(Math.round(values.reduce((a, b) => Math.max(a, b), 0)), unit),
    ]);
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
  const marginLeft = greatest(ys, chart.y) + 20;
  const [x, y] = [scaleOf(chart.x, xs, xTicks), scaleOf(chart.y, ys, 7)];
  const position = chart.x.logarithmic ? Math.log : Number;
  const [left, right] = extentOf(xs).map(position);
  const pixelOf = (value: number) => ((position(value) - left) / (right - left)) * (width - marginLeft);
  const domain = ys.length > 0 ? extentOf(chart.y.logarithmic ? ys : [0, ...ys]) : undefined;
  return {
    ...frame(width, 290),
    marginLeft,
    x: { ...x.scale, inset: 8 },
    y: { ...y.scale, domain, inset: 6 },
    marks: [
      Plot.axisX({ ...x.axis, ...below }),
      Plot.axisY(y.axis),
      series.map((_, index) => seriesMarks(chart, series, index)),
      rules(chart, xMarks, yMarks, pixelOf),
      Plot.tip(points, Plot.pointer({ ...tipStyle, x: "x", y: "y", title: describe })),
    ],
  };
}
