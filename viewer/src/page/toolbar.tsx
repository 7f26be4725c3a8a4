// The legend, and the controls that act on every timeline.
import { useLayoutEffect, useRef } from "preact/hooks";
import { activities } from "../data/activity";
import { RankSet } from "../data/rank_set";
import type { DataSource } from "../data/source";
import type { Format } from "../export/save";
import type { ChangeView } from "../timeline/gestures";
import type { View, Views } from "../timeline/view";
import { toggled, type Choices, type Choose } from "./address";

interface Props {
  source: DataSource;
  views: Views;
  view: View;
  changeView: ChangeView;
  choices: Choices;
  choose: Choose;
  severalRuns: boolean;
  onStep: () => void;
  onSave: (format: Format) => void;
}

function RankFilter({ source, views, choices, choose }: Props) {
  const field = useRef<HTMLInputElement>(null);
  // A `value` attribute would undo the typing whenever the page redraws.
  useLayoutEffect(() => {
    if (field.current) field.current.value = choices.rankFilter;
  }, [choices.rankFilter]);
  const count = Math.max(...source.runs.map(({ ranks }, run) => (views.shown[run] ? ranks : 0)));
  const apply = (input: HTMLInputElement) => {
    const ranks = RankSet.parse(input.value, count);
    input.setCustomValidity(ranks?.size ? "" : `Name ranks from 0 to ${count - 1}, such as 0-3, 8`);
    if (!input.reportValidity() || ranks === null) return;
    const rankFilter = ranks.size < count ? ranks.toString() : "";
    choose(({ view }) => ({ rankFilter, view: { ...view, firstRank: 0, ranks: Infinity } }));
    input.blur();
  };
  return (
    <label title="Show only these ranks, such as 0-3, 8">
      Ranks
      <input
        type="text"
        class="rank-filter"
        placeholder={count > 1 ? `0-${count - 1}` : "0"}
        ref={field}
        onInput={({ currentTarget }) => currentTarget.setCustomValidity("")}
        onChange={({ currentTarget }) => apply(currentTarget)}
      />
    </label>
  );
}

function Legend({ choices: { hiddenActivities, chosenRank, arrows, criticalPath }, choose }: Props) {
  const onlyShown = (activity: number) => [...activities.keys()].filter((other) => other !== activity);
  return (
    <div class="legends">
      <ul class="legend" aria-label="Legend">
        {activities.map(({ name, colour, meaning }, activity) => (
          <li>
            <button
              title={`${meaning}. Click to hide or show it; Shift + click to show it alone.`}
              aria-pressed={!hiddenActivities.includes(activity)}
              onClick={({ shiftKey }) =>
                choose({
                  hiddenActivities: shiftKey ? onlyShown(activity) : toggled(hiddenActivities, activity),
                })
              }
            >
              <i style={{ background: `var(${colour})` }} />
              {name}
            </button>
          </li>
        ))}
      </ul>
      <ul class="lines" aria-label="Lines">
        {arrows && chosenRank !== null && (
          <>
            <li class="outgoing">From rank {chosenRank}</li>
            <li class="incoming">To rank {chosenRank}</li>
          </>
        )}
        {criticalPath && <li class="path">Critical path</li>}
      </ul>
    </div>
  );
}

function Switch(props: { name: string; meaning: string; on: boolean; onChange: (on: boolean) => void }) {
  return (
    <label title={props.meaning}>
      <input type="checkbox" checked={props.on} onChange={() => props.onChange(!props.on)} />
      {props.name}
    </label>
  );
}

export function Toolbar(props: Props) {
  const { views, view, changeView, choices, choose } = props;
  const zoom = (factor: number) => changeView((old) => views.zoom(old, factor, 0.5));
  return (
    <div class="toolbar">
      <div class="controls">
        <span class="buttons">
          <button aria-label="Zoom out" title="Key: S" onClick={() => zoom(1 / 2)}>
            −
          </button>
          <button aria-label="Zoom in" title="Key: W" onClick={() => zoom(2)}>
            +
          </button>
          <button title="Key: 0" onClick={() => changeView((old) => views.home(old.fit))}>
            Fit to window
          </button>
        </span>
        <button aria-pressed={choices.playhead !== null} title="Key: N" onClick={props.onStep}>
          Step by step
        </button>
        <RankFilter {...props} />
        <Switch
          name="Arrows"
          meaning="Draw messages. Click a rank's name to tell its own from the others."
          on={choices.arrows}
          onChange={(arrows) => choose({ arrows })}
        />
        <Switch
          name="Critical path"
          meaning="The chain of work and messages that sets the runtime"
          on={choices.criticalPath}
          onChange={(criticalPath) => choose({ criticalPath })}
        />
        {props.severalRuns && (
          <Switch
            name="Fit each run"
            meaning="Give each run a time axis of its own"
            on={view.fit}
            onChange={(fit) => changeView((old) => ({ ...old, fit }))}
          />
        )}
        <span class="buttons save">
          <button onClick={() => props.onSave("png")}>Save PNG</button>
          <button onClick={() => props.onSave("svg")}>Save SVG</button>
        </span>
      </div>
      <Legend {...props} />
    </div>
  );
}

export function Hints() {
  return (
    <p class="hints">
      <span>
        Zoom: <kbd>Ctrl</kbd> + wheel, <kbd>Shift</kbd> + drag, <kbd>W</kbd> <kbd>S</kbd>
      </span>
      <span>
        Pan: drag, <kbd>A</kbd> <kbd>D</kbd>
      </span>
      <span>
        Ranks: <kbd>Alt</kbd> + wheel, <kbd>Q</kbd> <kbd>E</kbd>, <kbd>↑</kbd> <kbd>↓</kbd>
      </span>
      <span>
        Select a call: click, <kbd>,</kbd> <kbd>.</kbd>
      </span>
      <span>
        Zoom to it: <kbd>F</kbd>
      </span>
    </p>
  );
}
