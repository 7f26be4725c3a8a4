// Quantities as people read them, to the same three digits as the command line's.

export const timeUnits = ["ps", "ns", "µs", "ms", "s"];

/** As toFixed, but an exact half goes to the even digit, as it does on the command line. */
export function withDecimals(value: number, decimals: number): string {
  const isHalf = Math.abs(value * 2 ** (decimals + 1)) % 2 === 1;
  const scale = 10 ** decimals;
  return (isHalf ? (2 * Math.round((value * scale) / 2)) / scale : value).toFixed(decimals);
}

function inBestUnit(value: number, units: string[]): string {
  let unit = 0;
  for (; Math.abs(value) >= 999.5 && unit + 1 < units.length; unit++) value /= 1000;
  const size = Math.abs(value);
  const decimals = unit === 0 || size >= 99.95 ? 0 : size < 9.995 ? 2 : 1;
  return `${withDecimals(value, decimals)} ${units[unit]}`;
}

export function formatTime(picoseconds: number): string {
  return picoseconds === 0 ? "0 s" : inBestUnit(picoseconds, timeUnits);
}

/** With enough digits to tell neighbouring calls apart. */
export function formatInstant(picoseconds: number): string {
  const size = Math.abs(picoseconds);
  if (size < 1e6) return formatTime(picoseconds);
  if (size < 1e9) return `${(picoseconds / 1e6).toFixed(3)} µs`;
  return size < 1e12 ? `${(picoseconds / 1e9).toFixed(3)} ms` : `${(picoseconds / 1e12).toFixed(6)} s`;
}

export function formatBytes(bytes: number): string {
  return inBestUnit(bytes, ["B", "kB", "MB", "GB", "TB", "PB"]);
}

export function formatCount(count: number, noun?: string): string {
  const digits = count.toLocaleString("en-US");
  return noun === undefined ? digits : `${digits} ${noun}${count === 1 ? "" : "s"}`;
}

export function formatShare(share: number): string {
  if (share > 0 && share < 0.0005) return "< 0.1%";
  return `${(100 * share).toFixed(share > 0 && share < 0.0995 ? 1 : 0)}%`;
}
