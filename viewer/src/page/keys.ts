// The keyboard.
import { useLayoutEffect } from "preact/hooks";
import type { View, Views } from "../timeline/view";

/** Null for a key that does not move the view. `pointer` is the share of the width to zoom around. */
export function viewAfterKey(key: string, views: Views, view: View, pointer: number): View | null {
  const rankStep = Math.ceil(view.ranks / 8);
  const scrollsRanks = view.ranks < views.allRanks;
  switch (key) {
    case "w":
    case "+":
    case "=":
      return views.zoom(view, 1.5, pointer);
    case "s":
    case "-":
      return views.zoom(view, 1 / 1.5, pointer);
    case "a":
    case "arrowleft":
      return views.pan(view, -0.1);
    case "d":
    case "arrowright":
      return views.pan(view, 0.1);
    case "e":
      return views.zoomRanks(view, 2, 0.5);
    case "q":
      return views.zoomRanks(view, 1 / 2, 0.5);
    case "arrowup":
      return scrollsRanks ? views.showRanks(view, view.firstRank - rankStep, view.ranks) : null;
    case "arrowdown":
      return scrollsRanks ? views.showRanks(view, view.firstRank + rankStep, view.ranks) : null;
    case "0":
      return views.home(view.fit);
    default:
      return null;
  }
}

function belongsTo(target: EventTarget | null, key: string): boolean {
  if (target instanceof HTMLInputElement) {
    if (target.type === "range") return key.startsWith("arrow");
    return target.type !== "checkbox" || key === " ";
  }
  if (target instanceof HTMLSelectElement) return key.startsWith("arrow") || key === " ";
  return target instanceof HTMLButtonElement && key === " " && target.matches(":focus-visible");
}

/** `onKey` is given the key in lower case, and returns whether it used it. */
export function useKeys(onKey: (key: string) => boolean): void {
  useLayoutEffect(() => {
    const listen = (event: KeyboardEvent) => {
      const key = event.key.toLowerCase();
      if (event.ctrlKey || event.metaKey || event.altKey || belongsTo(event.target, key)) return;
      if (onKey(key)) event.preventDefault();
    };
    addEventListener("keydown", listen);
    return () => removeEventListener("keydown", listen);
  });
}
