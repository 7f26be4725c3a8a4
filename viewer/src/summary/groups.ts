// A summary's groups of ranks.
import type { Summarised } from "./summary";

export function nameRanks(first: number, last: number): string {
  return first === last ? `${first}` : `${first}–${last}`;
}

export function groupsOf({ query, summary }: Summarised): { name: string; first: number; size: number }[] {
  return summary.times.map((_, group) => {
    const ranks = query.ranks.slice(group * summary.ranksPerGroup, summary.ranksPerGroup);
    return { name: nameRanks(ranks.at(0), ranks.at(ranks.size - 1)), first: ranks.at(0), size: ranks.size };
  });
}
