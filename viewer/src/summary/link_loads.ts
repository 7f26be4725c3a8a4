// What the links carried in a part of a run. A transfer's bytes are spread evenly over its time.
import { overlap } from "../data/source";
import type { LinkHistory, Platform, SummaryQuery } from "../data/summary";

/** The platform with the loads of this time, and of the transfers from or to these ranks' nodes. */
export function loadedIn(platform: Platform, history: LinkHistory, query: SummaryQuery): Platform {
  const { origin, slice, nodeOfRank, routes, bursts } = history;
  const onRoute = new Float64Array(routes.length);
  for (let at = 0; at < bursts.length; at += 4) {
    const from = origin + bursts[at + 1] * slice;
    const length = (bursts[at + 2] + 1) * slice;
    onRoute[bursts[at]] += (bursts[at + 3] * overlap({ from, to: from + length }, query)) / length;
  }
  const nodes = nodeOfRank && new Set(query.ranks.list().map((rank) => nodeOfRank[rank]));
  const onLink = new Float64Array(history.links.length);
  routes.forEach(([from, to, links], route) => {
    if (nodes && !nodes.has(from) && !nodes.has(to)) return;
    for (const link of links) onLink[link] += onRoute[route];
  });

  const seconds = (query.to - query.from) / 1e12;
  const loads = history.links.map(({ name, bytesPerSecond, drawnAs }, link) => {
    const load = onLink[link] / (bytesPerSecond ?? Infinity) / seconds;
    // A transfer that sped up or slowed down may seem to have had more than the link can give.
    return { name, drawnAs, bytes: Math.round(onLink[link]), load: Math.min(load, 1) };
  });
  const links = platform.links.map((link) => ({ ...link, bytes: 0, load: 0 }));
  for (const { drawnAs, bytes, load } of loads) {
    if (drawnAs === null) continue;
    links[drawnAs].bytes += bytes;
    links[drawnAs].load = Math.max(links[drawnAs].load, load);
  }
  const busiestLinks = loads
    .filter(({ bytes }) => bytes > 0)
    .sort((a, b) => b.load - a.load || b.bytes - a.bytes);
  return { ...platform, links, busiestLinks };
}
