// A chart with its caption and its key, drawn again whenever its width changes.
import * as Plot from "@observablehq/plot";
import { useLayoutEffect, useRef } from "preact/hooks";
import { plotBars } from "./bar_chart";
import type { Block, Chart, HeatMap, LineChart, Quantity } from "./findings";
import { colourScaleOf, gradient, plotHeat } from "./heat_map";
import { plotLines, seriesNames } from "./line_chart";
import { spell } from "./spell";
import { colourOfPart, lookOf } from "./style";

const same = (a: Quantity, b: Quantity) => a.label === b.label && a.unit === b.unit;

function mapsLike(map: HeatMap, others: Block[]): HeatMap[] {
  return [
    map,
    ...others.flatMap((other) => (other.kind === "heatMap" && same(other.value, map.value) ? other : [])),
  ];
}

function linesLike(chart: LineChart, others: Block[]): LineChart[] {
  const alike = (other: LineChart) =>
    same(other.x, chart.x) && same(other.y, chart.y) && other.y.logarithmic === chart.y.logarithmic;
  return [chart, ...others.flatMap((other) => (other.kind === "lineChart" && alike(other) ? other : []))];
}

function optionsOf(chart: Chart, width: number, others: Block[]): Plot.PlotOptions {
  switch (chart.kind) {
    case "lineChart":
      return plotLines(chart, width, linesLike(chart, others));
    case "barChart":
      return plotBars(chart, width);
    case "heatMap":
      return plotHeat(chart, width, colourScaleOf(mapsLike(chart, others)));
  }
}

/** Calls `draw` with the element's width, while it has one. */
function Drawing({ draw, of, label }: { draw: (width: number) => Element; of: Chart; label?: string }) {
  const holder = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    const element = holder.current;
    if (!element) return undefined;
    let drawnWidth = 0;
    const redraw = () => {
      if (element.clientWidth === drawnWidth || element.clientWidth === 0) return;
      drawnWidth = element.clientWidth;
      element.replaceChildren(draw(drawnWidth));
    };
    redraw();
    // Drawing changes the height, which an observer may not do in its own turn.
    const observer = new ResizeObserver(() => requestAnimationFrame(redraw));
    observer.observe(element);
    return () => observer.disconnect();
  }, [of]);
  return <div ref={holder} role={label === undefined ? "none" : "img"} aria-label={label} />;
}

function sampleOf(chart: LineChart, name: string, index: number): Element {
  const { colour, symbol } = lookOf(index);
  const strokes = chart.series.filter((series) => series.name === name).map(({ stroke }) => stroke);
  const solid = strokes.includes("line") || strokes.includes("lineAndDots");
  const dots = strokes.includes("dots") || strokes.includes("lineAndDots");
  const line = { stroke: colour, strokeWidth: 2, strokeDasharray: solid ? undefined : "5 4" };
  return Plot.plot({
    ...{ width: 23, height: 13, margin: 0, axis: null },
    marks: [
      solid || strokes.includes("dashed") ? Plot.ruleY([0], line) : null,
      dots ? Plot.dot([0], { x: null, y: null, fill: colour, symbol, r: 3.5 }) : null,
    ],
  });
}

function Key({ chart }: { chart: Chart }) {
  const names =
    chart.kind === "lineChart" ? seriesNames(chart) : chart.kind === "barChart" ? chart.parts : [];
  if (names.length < 2) return null;
  return (
    <ul class="key">
      {names.map((name, index) => (
        <li>
          {chart.kind === "lineChart" ? (
            <Drawing of={chart} draw={() => sampleOf(chart, name, index)} />
          ) : (
            <i style={{ background: colourOfPart(names, index) }} />
          )}
          {name}
        </li>
      ))}
    </ul>
  );
}

function ColourKey({ map, others }: { map: HeatMap; others: Block[] }) {
  const { least, greatest, logarithmic } = colourScaleOf(mapsLike(map, others));
  const { label, unit } = map.value;
  if (least >= greatest) return null;
  return (
    <p class="colour-key">
      {logarithmic ? `${label} (logarithmic)` : label}
      <span>
        {spell(least, unit)} <i style={{ background: gradient() }} /> {spell(greatest, unit)}
      </span>
    </p>
  );
}

/** It shares its scale with those of `others` that show the same quantity. */
export function Figure({ chart, others = [] }: { chart: Chart; others?: Block[] }) {
  return (
    <figure class={chart.kind}>
      <figcaption>{chart.caption}</figcaption>
      {chart.kind === "heatMap" ? <ColourKey map={chart} others={others} /> : <Key chart={chart} />}
      <Drawing
        of={chart}
        label={chart.caption}
        draw={(width) => Plot.plot(optionsOf(chart, width, others))}
      />
    </figure>
  );
}
