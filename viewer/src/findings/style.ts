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

/** In lines of at most so many letters, broken between words where that can be. */
function wrapped(label: string, letters: number): string {
  const lines = [""];
  for (const word of label.match(/[^ =/,]*[ =/,]?/g) ?? []) {
    if ((lines[lines.length - 1] + word).trimEnd().length > letters) lines.push("");
    const pieces = (lines.pop() ?? "").concat(word).match(new RegExp(`.{1,${letters}} ?`, "gsu"));
    lines.push(...(pieces ?? [""]));
  }
  return lines
    .map((line) => line.trim())
    .filter(Boolean)
    .join("\n");
}

const lineHeight = 12;

/**
 * For rows with these labels, none of which is ever cut: the margin on their left, their axis, and their height in
 * all, which is `wanted` unless they take several lines.
 */
export function rowLabels(labels: string[], chartWidth: number, wanted: number) {
  const letters = Math.max(Math.floor((0.42 * chartWidth) / widthOf(["x"])), 8);
  const shown = labels.map((label) => wrapped(label, letters));
  const lines = shown.reduce((most, label) => Math.max(most, label.split("\n").length), 1);
  const height = lines > 1 ? Math.max(wanted, labels.length * (lines * lineHeight + 6)) : wanted;
  return {
    height,
    margin: widthOf(shown.flatMap((label) => label.split("\n"))) + 14,
    axis: {
      ticks: indexesThatFit(labels.length, height, 14),
      tickFormat: (row: number) => shown[row],
      tickSize: 0,
      label: null,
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
