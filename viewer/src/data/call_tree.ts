// Where a run's computing is spent, as src/web/sampled_functions.hpp gives it.

/** Nodes and profiles count from 1, and 0 means none. */
export interface CallTree {
  /** A node's caller stands before it. */
  nodes: [name: string, caller: number][];
  profiles: [node: number, count: number][][];
}

/** The function that has the most of a stretch of computing. */
export interface MainFunction {
  name: string;
  percent: number;
}

export interface Flame {
  node: number;
  name: string;
  /** With all that it calls. */
  time: number;
  /** The longest first. */
  callees: Flame[];
}

/** By node. The first stands for all computing in known functions. */
export function flamesOf(
  { nodes, profiles }: CallTree,
  byProfile: [profile: number, time: number][],
): Flame[] {
  const flames = ["", ...nodes.map(([name]) => name)].map((name, node): Flame => ({
    node,
    name,
    time: 0,
    callees: [],
  }));
  for (const [profile, time] of byProfile) {
    const samples = profiles[profile - 1];
    const all = samples.reduce((sum, [, count]) => sum + count, 0);
    for (const [node, count] of samples) if (node > 0) flames[node].time += (time * count) / all;
  }
  for (let node = nodes.length; node > 0; node--) {
    const caller = flames[nodes[node - 1][1]];
    caller.time += flames[node].time;
    if (flames[node].time > 0) caller.callees.push(flames[node]);
  }
  for (const { callees } of flames) callees.sort((a, b) => b.time - a.time);
  return flames;
}

/** Keeps a method's class. */
export function withoutNamespaces(name: string): string {
  return name.replace(/^.*::(?=.*::)/, "");
}

/** From the longest to the shortest. None if the function has less than half of the stretch. */
export function labelsOf(main: MainFunction | null): string[] {
  if (main === null || main.percent < 50) return [];
  return [main.name, withoutNamespaces(main.name)].map((name) =>
    main.percent < 90 ? `mostly ${name}` : name,
  );
}
