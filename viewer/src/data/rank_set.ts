// Some ranks in rising order, as in src/web/query/rank_set.hpp. A rank's position is its place among them.

interface Range {
  first: number;
  last: number;
}

export class RankSet {
  readonly size: number;

  private constructor(private readonly ranges: Range[]) {
    this.size = ranges.reduce((sum, { first, last }) => sum + last - first + 1, 0);
  }

  static all(count: number): RankSet {
    return new RankSet([{ first: 0, last: count - 1 }]);
  }

  static of(rank: number): RankSet {
    return new RankSet([{ first: rank, last: rank }]);
  }

  /** As people type them: "8, 0-3 16..31", or "100-" for all from 100. Null if that is not what it is. */
  static parse(text: string, count: number): RankSet | null {
    const items = text.replace(/\s*(-|–|\.\.|to)\s*/gi, "-").match(/[^\s,;]+/g) ?? ["0-"];
    const ranges: Range[] = [];
    for (const item of items) {
      const [, from, dash, to] = /^(\d+)(-?)(\d*)$/.exec(item) ?? [];
      if (!from) return null;
      const ends = [Number(from), to ? Number(to) : dash ? Infinity : Number(from)];
      ranges.push({ first: Math.min(...ends), last: Math.max(...ends) });
    }
    const merged: Range[] = [];
    for (const range of ranges.sort((a, b) => a.first - b.first)) {
      const previous = merged.at(-1);
      if (previous && range.first <= previous.last + 1) previous.last = Math.max(previous.last, range.last);
      else merged.push(range);
    }
    return new RankSet(merged).below(count);
  }

  with(rank: number): RankSet {
    return RankSet.parse(`${this.toString()},${rank}`, Infinity) ?? this;
  }

  below(count: number): RankSet {
    const kept = this.ranges.filter(({ first }) => first < count);
    return new RankSet(kept.map(({ first, last }) => ({ first, last: Math.min(last, count - 1) })));
  }

  slice(position: number, count: number): RankSet {
    const kept: Range[] = [];
    let skipped = position;
    for (const { first, last } of this.ranges) {
      const part = { first: first + Math.max(skipped, 0), last: Math.min(first + skipped + count - 1, last) };
      if (part.first <= part.last) kept.push(part);
      skipped -= last - first + 1;
    }
    return new RankSet(kept);
  }

  at(position: number): number {
    let left = position;
    for (const { first, last } of this.ranges) {
      if (first + left <= last) return first + left;
      left -= last - first + 1;
    }
    throw new RangeError(`there is no rank at position ${position}`);
  }

  has(rank: number): boolean {
    return this.ranges.some(({ first, last }) => rank >= first && rank <= last);
  }

  /** How many of its ranks are lower. */
  positionOf(rank: number): number {
    return this.ranges.reduce(
      (sum, { first, last }) => sum + Math.max(Math.min(rank, last + 1) - first, 0),
      0,
    );
  }

  list(): number[] {
    return this.ranges.flatMap(({ first, last }) =>
      Array.from({ length: last - first + 1 }, (_, offset) => first + offset),
    );
  }

  toString(): string {
    return this.ranges.map(({ first, last }) => (first === last ? first : `${first}-${last}`)).join();
  }

  toJSON(): string {
    return this.toString();
  }
}
