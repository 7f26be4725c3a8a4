// Holds a table. One that is too wide would be cut within its figures, so each of its rows then becomes a few
// lines, in which a cell follows its `data-label`.
import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { useWidth } from "../timeline/use_width";

/** `of` changes whenever the table's width may. */
export function Reflowing({ of, children }: { of: unknown; children: ComponentChildren }) {
  const holder = useRef<HTMLDivElement>(null);
  const width = useWidth(holder);
  useLayoutEffect(() => {
    const element = holder.current;
    if (!element) return;
    element.classList.remove("reflowed");
    element.classList.toggle("reflowed", element.scrollWidth > element.clientWidth + 1);
  }, [width, of]);
  return <div ref={holder}>{children}</div>;
}
