// What src/findings/json.cpp writes. src/findings/findings.hpp says what each part means. A number that was
// not finite is null.

export type Unit = "number" | "seconds" | "bytes" | "bytesPerSecond" | "bitsPerSecond" | "fraction";

export interface Quantity {
  label: string;
  unit: Unit;
  logarithmic: boolean;
}

export interface Paragraph {
  kind: "paragraph";
  text: string;
  prominent: boolean;
}

export interface Table {
  kind: "table";
  caption: string;
  columns: Quantity[];
  rows: (number | string | null)[][];
}

export interface Point {
  x: number | null;
  y: number | null;
  low?: number | null;
  high?: number | null;
}

export type Stroke = "lineAndDots" | "line" | "dashed" | "dots";

export interface Mark {
  label: string;
  at: number | null;
  /** Whose colour it has, if it belongs to one. */
  series?: string;
}

export interface LineChart {
  kind: "lineChart";
  caption: string;
  x: Quantity;
  y: Quantity;
  series: { name: string; stroke: Stroke; points: Point[] }[];
  xMarks: Mark[];
  yMarks: Mark[];
}

export interface BarChart {
  kind: "barChart";
  caption: string;
  length: Quantity;
  parts: string[];
  bars: { label: string; values: (number | null)[] }[];
}

export interface HeatMap {
  kind: "heatMap";
  caption: string;
  xLabel: string;
  yLabel: string;
  value: Quantity;
  columns: string[];
  rows: string[];
  values: (number | null)[];
  /** For amounts, which should look alike when they are nearly equal. Not on a logarithmic scale. */
  fromZero?: boolean;
}

export type Chart = LineChart | BarChart | HeatMap;
export type Block = Paragraph | Table | Chart;

export interface Diagnostic {
  /** Of its kind, as docs/diagnostics.md lists it. */
  name: string;
  severity: "info" | "warning" | "error";
  count: number;
  text: string;
}

export interface Findings {
  title: string;
  diagnostics: Diagnostic[];
  sections: { title: string; blocks: Block[] }[];
}
