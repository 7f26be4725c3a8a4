// What all charts share: the series' colours and shapes, and room for labels.
import type { PlotOptions } from "@observablehq/plot";

const colours = 7; // --series-0 and on, in findings.css
export const symbols = ["circle", "square", "triangle", "diamond2", "star", "cross"] as const;

/** There is one shape fewer than colours, so 42 series differ in one or the other. */
export function lookOf(series: number): { colour: string; symbol: (typeof symbols)[number] } {
  return { colour: `var(--series-${series % colours})`, symbol: symbols[series % symbols.length] };
}

const timelineColours = new Map([
  ["Computing", "--computing"],
  ["Communicating", "--message"],
  ["Waiting", "--waiting"],
  ["I/O", "--io"],
]);

/** Bars that split a run's time have the timeline's colours, so that one colour never means two things. */
export function colourOfPart(parts: string[], part: number): string {
  const timed = parts.length > 1 && parts.every((name) => timelineColours.has(name));
  return timed ? `var(${timelineColours.get(parts[part]) ?? ""})` : lookOf(part).colour;
}

const fontSize = 11;

export function widthOf(labels: string[]): number {
  return labels.reduce((most, label) => Math.max(most, label.length), 0) * 0.6 * fontSize;
}

/** The indexes of as many labels as fit in `room`, evenly spread. */
export function indexesThatFit(count: number, room: number, each: number): number[] {
  const step = Math.max(1, Math.ceil((count * each) / room));
  return Array.from({ length: Math.ceil(count / step) }, (_, at) => at * step);
}

/** The margin left of rows with these labels, and the axis options that cut longer ones short. */
export function rowLabels(labels: string[], chartWidth: number, height: number) {
  const room = Math.min(widthOf(labels), 0.42 * chartWidth);
  return {
    margin: room + 14,
    axis: {
      ticks: indexesThatFit(labels.length, height, 14),
      tickFormat: (row: number) => labels[row],
      tickSize: 0,
      label: null,
      // Plot measures text in ems of a narrower font than most systems'.
      ...(room < widthOf(labels) && {
        lineWidth: room / fontSize / 1.15,
        textOverflow: "ellipsis-middle" as const,
      }),
    },
  };
}

export function frame(width: number, height: number): PlotOptions {
  return {
    width,
    height,
    marginTop: 24,
    marginRight: 26,
    marginBottom: 40,
    style: `font-size: ${fontSize}px`,
  };
}

export const below = { labelAnchor: "center", labelArrow: "none" } as const;
export const tipStyle = { fill: "var(--surface)", stroke: "var(--faint)", lineWidth: 40 };
