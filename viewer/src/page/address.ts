// All that the reader has chosen. The address holds it after "#", so a reload or a copied link shows the same.
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Playhead } from "../step/use_stepping";
import type { View } from "../timeline/view";
import type { Picked } from "./selection";

export interface Choices {
  /** Empty for the one that the page opens with. */
  tab: string;
  /** `ranks` is Infinity for all. */
  view: View;
  rankFilter: string;
  hiddenActivities: number[];
  hiddenRuns: number[];
  arrows: boolean;
  criticalPath: boolean;
  chosenRank: number | null;
  picked: Picked | null;
  playhead: Playhead | null;
  /** That the summary and the analysis are about. */
  run: number;
}

export type Choose = (
  change: Partial<Choices> | ((old: Choices) => Partial<Choices>),
  by?: "reader" | "page",
) => void;

// Browsers limit how often a page may change its address.
const writeDelay = 200;
// After a longer rest, a change is a new move, which the browser's Back undoes.
const restBetweenMoves = 1000;

function fieldsOf({ view, picked, playhead, ...choices }: Choices): Record<string, string> {
  const flag = (set: boolean) => (set ? "1" : "");
  return {
    tab: choices.tab,
    time: view.from === 0 && view.to === 1 ? "" : `${view.from},${view.to}`,
    focus: view.focus?.flatMap(({ from, to }) => [from, to]).join() ?? "",
    fit: flag(view.fit),
    ranks: choices.rankFilter,
    rows: view.ranks === Infinity ? "" : `${view.firstRank},${view.ranks}`,
    hide: choices.hiddenActivities.join(),
    without: choices.hiddenRuns.join(),
    noarrows: flag(!choices.arrows),
    path: flag(choices.criticalPath),
    rank: String(choices.chosenRank ?? ""),
    call: picked ? [picked.run, picked.rank, picked.index, Number(picked.inGap)].join() : "",
    step: playhead ? `${playhead.run},${playhead.time}` : "",
    run: String(choices.run || ""),
  };
}

function write(choices: Choices): string {
  const fields = Object.entries(fieldsOf(choices)).filter(([, text]) => text !== "");
  return new URLSearchParams(fields).toString().replaceAll("%2C", ",");
}

/** What makes no sense is left at its default. */
function read(hash: string): Choices {
  const fields = new URLSearchParams(hash.slice(1));
  const numbers = (key: string, count?: number) => {
    const all = (fields.get(key) || undefined)?.split(",").map(Number);
    return all?.every(Number.isFinite) && all.length === (count ?? all.length) ? all : undefined;
  };
  const indexes = (key: string, count?: number) => {
    const all = numbers(key, count);
    return all?.every((each) => Number.isSafeInteger(each) && each >= 0) ? all : undefined;
  };
  const [from, to] = numbers("time", 2) ?? [0, 1];
  const [firstRank, ranks] = indexes("rows", 2) ?? [0, Infinity];
  const ends = numbers("focus");
  const focus = ends?.flatMap((end, at) => (at % 2 === 1 ? { from: ends[at - 1], to: end } : [])) ?? null;
  const [call, step] = [indexes("call", 4), numbers("step", 2)];
  return {
    tab: fields.get("tab") ?? "",
    view: { from, to, focus, fit: fields.has("fit"), firstRank, ranks },
    rankFilter: fields.get("ranks") ?? "",
    hiddenActivities: indexes("hide") ?? [],
    hiddenRuns: indexes("without") ?? [],
    arrows: !fields.has("noarrows"),
    criticalPath: fields.has("path"),
    chosenRank: indexes("rank", 1)?.[0] ?? null,
    picked: call ? { run: call[0], rank: call[1], index: call[2], inGap: call[3] === 1 } : null,
    playhead: step ? { run: step[0], time: step[1] } : null,
    run: indexes("run", 1)?.[0] ?? 0,
  };
}

/** Choices name runs by their places in `labels`, so they start afresh when a run leaves its place. */
export function useAddress(labels: string[]): [Choices, Choose] {
  const [choices, setChoices] = useState(() => read(location.hash));
  const earlier = useRef(labels);
  const moves = useRef({ byReader: false, writtenAt: -Infinity });
  useLayoutEffect(() => {
    const moved = earlier.current.some((label, run) => label !== labels[run]);
    if (moved) choose(({ tab }) => ({ ...read(""), tab }), "page");
    earlier.current = labels;
  });
  useLayoutEffect(() => {
    const follow = () => {
      moves.current.writtenAt = -Infinity;
      choose(read(location.hash), "page");
    };
    addEventListener("hashchange", follow);
    return () => removeEventListener("hashchange", follow);
  }, []);
  const hash = write(choices);
  useLayoutEffect(() => {
    // Inside a notebook the page has no address of its own.
    if (location.protocol === "about:") return undefined;
    const before = read(location.hash);
    const turned = before.tab !== choices.tab;
    const save = () => {
      if (write(before) === hash) return;
      const { byReader, writtenAt } = moves.current;
      const steps = before.playhead !== null && choices.playhead !== null;
      const isMove = byReader && (turned || (!steps && performance.now() - writtenAt > restBetweenMoves));
      history[isMove ? "pushState" : "replaceState"](
        null,
        "",
        Object.assign(new URL(location.href), { hash }),
      );
      moves.current.writtenAt = byReader && !turned ? performance.now() : -Infinity;
    };
    if (turned) save();
    const timer = turned ? undefined : setTimeout(save, writeDelay);
    return () => clearTimeout(timer);
  }, [hash]);
  const choose: Choose = (change, by = "reader") => {
    moves.current.byReader = by === "reader";
    setChoices((old) => ({ ...old, ...(typeof change === "function" ? change(old) : change) }));
  };
  return [choices, choose];
}

export function toggled(list: number[], item: number): number[] {
  return list.includes(item) ? list.filter((each) => each !== item) : [...list, item];
}
