// A summary's groups of ranks.
import type { Summarised } from "./summary";

export function groupsOf({ query, summary }: Summarised): { name: string; size: number }[] {
  return summary.times.map((_, group) => {
    const ranks = query.ranks.slice(group * summary.ranksPerGroup, summary.ranksPerGroup);
    return {
      name: ranks.size === 1 ? `${ranks.at(0)}` : `${ranks.at(0)}–${ranks.at(ranks.size - 1)}`,
      size: ranks.size,
    };
  });
}
