import type { RunInfo } from "../data/source";

interface Props {
  runs: readonly RunInfo[];
  among: number[];
  chosen: number;
  onChoose: (run: number) => void;
}

/** Nothing where there is no choice. */
export function RunChoice({ runs, among, chosen, onChoose }: Props) {
  if (among.length < 2) return null;
  return (
    <select
      aria-label="Run"
      value={chosen}
      onChange={({ currentTarget }) => onChoose(Number(currentTarget.value))}
    >
      {among.map((run) => (
        <option value={run}>{runs[run].label}</option>
      ))}
    </select>
  );
}
