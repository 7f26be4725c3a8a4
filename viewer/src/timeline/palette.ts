// The colours of style.css, for drawing on a canvas.
import { activities } from "../data/activity";

export interface Palette {
  /** Red, green and blue of each activity. */
  activities: number[][];
  /** For text on each activity. */
  labels: string[];
  background: string;
  raised: string;
  ink: string;
  faint: string;
  outgoing: string;
  incoming: string;
  path: string;
  font: string;
}

export function readPalette(): Palette {
  const style = getComputedStyle(document.body);
  const colours = activities.map(({ colour }) => {
    const digits = style.getPropertyValue(colour).trim().slice(1);
    const hex = digits.length === 3 ? digits.replace(/./g, "$&$&") : digits;
    return [0, 2, 4].map((at) => parseInt(hex.slice(at, at + 2), 16));
  });
  return {
    activities: colours,
    labels: colours.map(([r, g, b]) => (0.299 * r + 0.587 * g + 0.114 * b > 135 ? "#14181d" : "#ffffff")),
    background: style.getPropertyValue("--surface"),
    raised: style.getPropertyValue("--raised"),
    faint: style.getPropertyValue("--faint"),
    outgoing: style.getPropertyValue("--outgoing"),
    incoming: style.getPropertyValue("--incoming"),
    path: style.getPropertyValue("--path"),
    ink: style.getPropertyValue("--ink"),
    font: `11px ${style.fontFamily}`,
  };
}
