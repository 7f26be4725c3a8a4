// The mouse on a timeline. Places are in CSS pixels from the picture's corner.
import type { HTMLAttributes, TargetedMouseEvent } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Rows } from "./rows";
import { clamp, type View, type Views } from "./view";

export interface Point {
  x: number;
  y: number;
}

export type ChangeView = (change: (view: View) => View) => void;

interface Surroundings {
  views: Views;
  view: View;
  changeView: ChangeView;
  rows: Rows;
  width: number;
  onHover: (point: Point | null) => void;
  onClick: (point: Point) => void;
}

interface Drag {
  start: Point;
  view: View;
  framing: boolean;
  moved: boolean;
}

const clickSlack = 4;
const lineHeight = 30;

function pointOf(event: TargetedMouseEvent<HTMLElement>): Point {
  const box = event.currentTarget.getBoundingClientRect();
  return { x: event.clientX - box.left, y: event.clientY - box.top };
}

/** A pinch on a touchpad arrives as many small steps with Ctrl held. */
function turnOf(event: WheelEvent): { dx: number; dy: number; factor: number } {
  const unit = event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : lineHeight;
  const [dx, dy] = [event.deltaX * unit, event.deltaY * unit];
  return { dx, dy, factor: Math.exp(clamp(-dy / 100, -0.5, 0.5)) };
}

/**
 * Fewer ranks may make a lower picture, which then leaves the mouse outside. So once begun, Alt + wheel keeps to
 * its picture and its place in it, until the mouse moves.
 */
function useRankZoom({ views, changeView }: Pick<Surroundings, "views" | "changeView">) {
  const held = useRef<{ at: number; x: number; y: number } | null>(null);
  const zoom = (event: WheelEvent, at: number) => {
    held.current = { at, x: event.screenX, y: event.screenY };
    changeView((old) => views.zoomRanks(old, turnOf(event).factor, at));
  };
  useLayoutEffect(() => {
    const goOn = (event: WheelEvent) => {
      const before = held.current;
      held.current = null;
      if (
        !before ||
        !event.altKey ||
        Math.hypot(event.screenX - before.x, event.screenY - before.y) > 4 * clickSlack
      )
        return;
      zoom(event, before.at);
      event.preventDefault();
      event.stopPropagation();
    };
    addEventListener("wheel", goOn, { capture: true, passive: false });
    return () => removeEventListener("wheel", goOn, { capture: true });
  });
  return zoom;
}

/** Tells the share of an element's width at which the mouse is, from a press until its release. */
export function dragAlong(onDrag: (share: number, pressed: boolean) => void): HTMLAttributes<HTMLDivElement> {
  const shareOf = (event: TargetedMouseEvent<HTMLElement>) =>
    clamp(pointOf(event).x / event.currentTarget.clientWidth, 0, 1);
  return {
    onPointerDown(event) {
      if (event.button !== 0) return;
      event.currentTarget.setPointerCapture(event.pointerId);
      onDrag(shareOf(event), true);
    },
    onPointerMove(event) {
      if (event.currentTarget.hasPointerCapture(event.pointerId)) onDrag(shareOf(event), false);
    },
  };
}

export function useGestures({ views, view, changeView, rows, width, onHover, onClick }: Surroundings) {
  const drag = useRef<Drag | null>(null);
  const zoomRanks = useRankZoom({ views, changeView });
  const [frame, setFrame] = useState<{ left: number; top: number; width: number; height: number } | null>(
    null,
  );

  // Where each rank has a readable row already, a frame takes them all.
  const frameTo = (start: Point, end: Point) => {
    const [x, y] = [clamp(end.x, 0, width), clamp(end.y, 0, rows.height)];
    const all = rows.fitsText || Math.abs(y - start.y) < clickSlack;
    return {
      left: Math.min(start.x, x),
      width: Math.abs(x - start.x),
      top: all ? 0 : Math.min(start.y, y),
      height: all ? rows.height : Math.abs(y - start.y),
    };
  };

  const zoomToFrame = (box: NonNullable<typeof frame>) => {
    const [first, last] = [box.top, box.top + box.height].map((y) => views.filter.positionOf(rows.rankAt(y)));
    changeView((old) => {
      const wide = box.width >= clickSlack;
      const timed = wide ? views.showTime(old, box.left / width, (box.left + box.width) / width) : old;
      return box.height < rows.height ? views.showRanks(timed, first, last - first + 1) : timed;
    });
  };

  const handlers: HTMLAttributes<HTMLDivElement> = {
    onPointerDown(event) {
      if (event.button !== 0) return;
      event.currentTarget.setPointerCapture(event.pointerId);
      drag.current = { start: pointOf(event), view, framing: event.shiftKey, moved: false };
    },
    onPointerMove(event) {
      const point = pointOf(event);
      const held = drag.current;
      onHover(held?.moved ? null : point);
      if (held === null) return;
      const [dx, dy] = [point.x - held.start.x, point.y - held.start.y];
      held.moved ||= Math.hypot(dx, dy) >= clickSlack;
      if (!held.moved) return;
      if (held.framing) {
        setFrame(frameTo(held.start, point));
      } else {
        const firstRank = held.view.firstRank - (dy / rows.rowHeight) * rows.ranksPerRow;
        changeView(() => views.showRanks(views.pan(held.view, -dx / width), firstRank, held.view.ranks));
      }
    },
    onPointerUp(event) {
      const held = drag.current;
      drag.current = null;
      setFrame(null);
      if (held?.moved === false) onClick(pointOf(event));
      else if (held?.framing) zoomToFrame(frameTo(held.start, pointOf(event)));
    },
    onPointerCancel() {
      drag.current = null;
      setFrame(null);
    },
    onPointerLeave: () => onHover(null),
    onDblClick(event) {
      const at = pointOf(event).x / width;
      changeView((old) => views.zoom(old, event.shiftKey ? 1 / 4 : 4, at));
    },
    onWheel(event) {
      const { x, y } = pointOf(event);
      const { dx, dy, factor } = turnOf(event);
      if (event.ctrlKey || event.metaKey) changeView((old) => views.zoom(old, factor, x / width));
      else if (event.altKey) zoomRanks(event, y / rows.height);
      else if (Math.abs(dx) > Math.abs(dy)) changeView((old) => views.pan(old, dx / width));
      else if (event.shiftKey) changeView((old) => views.pan(old, dy / width));
      else return; // the plain wheel scrolls the page
      event.preventDefault();
    },
  };
  return { handlers, frame };
}
