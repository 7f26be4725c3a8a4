import type { Interval } from "../data/source";
import { timeUnits } from "../format";
import { dragAlong } from "./gestures";

function roundStep(least: number): number {
  const power = 10 ** Math.floor(Math.log10(least));
  return power * ([1, 2, 5].find((factor) => factor * power >= least) ?? 10);
}

/** Round instants, far enough apart for their labels, which grow longer as the zoom deepens. */
export function ticks({ from, to }: Interval, width: number): { x: number; label: string }[] {
  const largest = Math.max(Math.abs(from), Math.abs(to));
  const unit = Math.min(Math.max(Math.floor(Math.log10(largest) / 3), 0), timeUnits.length - 1);
  const labelWidth = 70 + 8 * Math.max(Math.log10(largest / (to - from)), 0);
  const step = roundStep(((to - from) * labelWidth) / width);
  const decimals = Math.max(Math.ceil(3 * unit - Math.log10(step) - 1e-9), 0);
  const first = Math.ceil(from / step);
  return Array.from({ length: Math.floor(to / step) - first + 1 }, (_, offset) => {
    const time = (first + offset) * step;
    const label = time === 0 ? "0" : `${(time / 1000 ** unit).toFixed(decimals)} ${timeUnits[unit]}`;
    return { x: ((time - from) / (to - from)) * width, label };
  }).filter(({ x, label }) => x + 7 * label.length < width);
}

interface Props {
  shown: Interval;
  width: number;
  /** Told the share of the width at which it is pressed or dragged. */
  onScrub?: (share: number) => void;
}

export function Axis({ shown, width, onScrub }: Props) {
  return (
    <div class={onScrub ? "axis scrubbed" : "axis"} aria-hidden="true" {...(onScrub && dragAlong(onScrub))}>
      {width > 0 && ticks(shown, width).map(({ x, label }) => <span style={{ left: x }}>{label}</span>)}
    </div>
  );
}
