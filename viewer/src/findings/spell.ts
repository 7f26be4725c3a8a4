// Numbers in their units, as src/findings/text.cpp spells them.
import { formatBytes, formatTime, withDecimals } from "../format";
import type { Unit } from "./findings";

function spellNumber(value: number): string {
  const size = Math.abs(value);
  if (size >= 1e15 || (size < 1e-4 && size > 0)) return value.toExponential(2);
  const whole = Number.isInteger(value) || size >= 99.95;
  return withDecimals(value, whole ? 0 : (value.toPrecision(3).split(".").at(1)?.length ?? 0));
}

export function spell(value: number, unit: Unit): string {
  switch (unit) {
    case "seconds":
      return formatTime(value * 1e12);
    case "bytes":
      return formatBytes(value);
    case "bytesPerSecond":
      return `${formatBytes(value)}/s`;
    case "bitsPerSecond":
      return formatBytes(value).replace("B", "bit/s");
    case "fraction":
      return `${withDecimals(Math.abs(value) < 0.0005 ? 0 : 100 * value, 1)}%`;
    case "number":
      return spellNumber(value);
  }
}

/** For an axis: without the zeros that end a fraction. */
export function spellTick(value: number, unit: Unit): string {
  if (unit === "fraction") return `${Number((100 * value).toPrecision(3))}%`;
  return spell(value, unit).replace(/\.0+(?!\d)|(\.\d*[1-9])0+(?!\d)/, "$1");
}
