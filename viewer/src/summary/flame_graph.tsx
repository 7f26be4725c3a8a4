// The call paths of the computing in view. Each function stands below its caller, as wide as its time.
import { useState } from "preact/hooks";
import { Activity } from "../data/activity";
import { flamesOf, withoutNamespaces, type CallTree, type Flame } from "../data/call_tree";
import { formatShare, formatTime } from "../format";
import "./flame_graph.css";
import type { Summarised } from "./summary";

const rowHeight = 22;
/** Of the graph's width. */
const narrowest = 0.002;

interface Box {
  flame: Flame;
  depth: number;
  left: number;
  width: number;
}

/** The chosen function fills the width, and so do its callers above it. */
function layOut(callers: Flame[], chosen: Flame): Box[] {
  const boxes = [...callers, chosen].map((flame, depth) => ({ flame, depth, left: 0, width: 1 }));
  for (let at = callers.length; at < boxes.length; at++) {
    let { left } = boxes[at];
    for (const flame of boxes[at].flame.callees) {
      const width = flame.time / chosen.time;
      if (width >= narrowest) boxes.push({ flame, depth: boxes[at].depth + 1, left, width });
      left += width;
    }
  }
  return boxes;
}

export function FlameGraph({ tree, query, summary }: Summarised & { tree: CallTree }) {
  const [choice, choose] = useState({ run: query.run, node: 0 });
  const flames = flamesOf(tree, summary.computingByProfile);
  if (flames[0].time === 0) return null;
  const all = summary.times.reduce((sum, times) => sum + times[Activity.Computing], 0);
  const unknown = 1 - flames[0].time / all;
  flames[0] = { ...flames[0], name: "All computing", time: all };

  const chosen = flames[choice.run === query.run && flames.at(choice.node)?.time ? choice.node : 0];
  const callers: Flame[] = [];
  for (let { node } = chosen; node > 0;) callers.unshift(flames[(node = tree.nodes[node - 1][1])]);
  const boxes = layOut(callers, chosen);
  return (
    <figure class="flame-graph" aria-label="Flame graph">
      <figcaption>
        Where the computing is spent
        <span class="faint">
          Click a function to widen it.
          {unknown >= 0.005 && ` ${formatShare(unknown)} is in no known function.`}
        </span>
      </figcaption>
      <div class="flames">
        <div style={{ height: (boxes[boxes.length - 1].depth + 1) * rowHeight }}>
          {boxes.map(({ flame: { node, name, time }, depth, left, width }) => (
            <button
              key={node}
              class={depth < callers.length ? "caller" : ""}
              style={{
                top: depth * rowHeight,
                height: rowHeight,
                left: `${100 * left}%`,
                width: `${100 * width}%`,
              }}
              title={`${name}: ${formatTime(time / query.ranks.size)} a rank, ${formatShare(time / all)} of the computing`}
              onClick={() => choose({ run: query.run, node })}
            >
              {width > 0.02 && <span>{width < 0.3 ? withoutNamespaces(name) : name}</span>}
            </button>
          ))}
        </div>
      </div>
    </figure>
  );
}
