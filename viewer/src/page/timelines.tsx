// The Timeline tab: it turns the reader's choices into a view, a selection and a playhead for all runs.
import { useMemo, useRef } from "preact/hooks";
import { RankSet } from "../data/rank_set";
import type { CallDetails, CallId, DataSource } from "../data/source";
import { useAnswer } from "../data/use_answer";
import { DiagnosticsOfRuns, endsEarly } from "../findings/diagnostics";
import { saveView } from "../export/save";
import { StepPanel } from "../step/step_panel";
import { useStepping } from "../step/use_stepping";
import { Summary } from "../summary/summary";
import type { ChangeView } from "../timeline/gestures";
import { Overview, type DrawnLane } from "../timeline/overview";
import type { Palette } from "../timeline/palette";
import { Timeline, type Drawn } from "../timeline/timeline";
import { Views, type View } from "../timeline/view";
import { toggled, type Choices, type Choose } from "./address";
import { Details } from "./details";
import { useKeys, viewAfterKey } from "./keys";
import { RunTable } from "./run_table";
import { highlightOf, select, type Selection } from "./selection";
import { Hints, Toolbar } from "./toolbar";

interface Props {
  source: DataSource;
  choices: Choices;
  choose: Choose;
  palette: Palette;
}

// A call that takes no time is shown with this much around it.
const instantLength = 1e6;

/** Lines the runs up at the selection. A run without that call shows the same time as the one picked in. */
function focusOn(views: Views, view: View, { call, inGap, highlights }: Selection): View {
  const focus = highlights.map((each) => {
    const { from, to } = each ?? highlightOf(call, inGap);
    return { from, to: to > from ? to : from + instantLength };
  });
  return views.focusOn(view, focus, call.rank);
}

/** Moves no further than it takes to have the selection on the screen. */
function follow(views: Views, view: View, selection: Selection): View {
  const { run, call } = selection;
  if (view.focus !== null) return focusOn(views, view, selection);
  const visible = views.shareOf(view, run, call.to) >= 0 && views.shareOf(view, run, call.from) <= 1;
  return views.revealRank(visible ? view : views.revealTime(view, run, call.from, 0.5), call.rank);
}

function forAddress(views: Views, view: View): View {
  return { ...view, ranks: view.ranks < views.allRanks ? view.ranks : Infinity };
}

function viewsFor({ runs }: DataSource, { hiddenRuns, rankFilter }: Choices): Views {
  const wanted = runs.map((_, run) => !hiddenRuns.includes(run));
  const shown = wanted.includes(true) ? wanted : runs.map(() => true);
  const mostRanks = Math.max(...runs.map(({ ranks }, run) => (shown[run] ? ranks : 0)));
  const filter = RankSet.parse(rankFilter, mostRanks);
  return new Views(runs, shown, filter?.size ? filter : RankSet.all(mostRanks));
}

export function Timelines({ source, choices, choose, palette }: Props) {
  const { runs } = source;
  const views = useMemo(() => viewsFor(source, choices), [source, choices.hiddenRuns, choices.rankFilter]);
  const view = views.fitted(choices.view);
  const changeView: ChangeView = (change) =>
    choose((old) => ({ view: forAddress(views, change(views.fitted(old.view))) }));
  const drawn = [...runs.keys()].filter((run) => views.shown[run] && views.ranksOf(view, run).size > 0);
  const run = drawn.includes(choices.run) ? choices.run : drawn[0];
  const pointer = useRef<number | null>(null);
  const onScreen = useRef<(Drawn | null)[]>([]);
  const lanes = useRef<(DrawnLane | null)[]>([]);

  const picked = choices.picked && choices.picked.run < runs.length ? choices.picked : null;
  const selecting = useAnswer(source, picked, async () => picked && select(source, picked));
  const selection = selecting.value;
  const pick = (inRun: number, call: CallDetails, inGap: boolean) =>
    choose({ picked: { run: inRun, rank: call.rank, index: call.index, inGap } });
  const go = ({ rank, index }: CallId) => {
    const target = { run: picked?.run ?? run, rank, index, inGap: false };
    const arrive = (found: Selection | null) => {
      if (found === null) return;
      choose((old) => {
        // A message may lead to a rank that the filter leaves out.
        const rankFilter = views.filter.has(rank) ? old.rankFilter : views.filter.with(rank).toString();
        const wider = viewsFor(source, { ...old, rankFilter });
        return {
          picked: target,
          rankFilter,
          view: forAddress(wider, follow(wider, wider.fitted(old.view), found)),
        };
      });
    };
    select(source, target).then(arrive, () => choose({ picked: target }));
  };
  const focus = () => selection && changeView((old) => focusOn(views, old, selection));

  const playhead = choices.playhead && drawn.includes(choices.playhead.run) ? choices.playhead : null;
  const stepping = useStepping({
    ...{ source, views, view, changeView, playhead },
    setPlayhead: (moved) => choose({ playhead: moved }),
  });
  // At the selected call if that is on the screen, or else at the window's start.
  const beginStepping = () => {
    const { from, to } = views.windows(view)[run];
    const selected = selection?.calls[run]?.from ?? from;
    stepping.begin(run, selected > from && selected < to ? selected : from);
  };
  const playheadShare = playhead && views.shareOf(view, playhead.run, playhead.time);

  useKeys((key) => {
    const around =
      pointer.current ??
      (playheadShare !== null && Math.abs(playheadShare - 0.5) < 0.51 ? playheadShare : 0.5);
    const moved = (old: View) => viewAfterKey(key, views, old, around);
    const alongRank = (by: number) =>
      go(
        picked ? { ...picked, index: picked.index + by } : { rank: views.ranksOf(view, run).at(0), index: 0 },
      );
    if (key === "escape") choose(picked ? { picked: null } : { chosenRank: null });
    else if (key === "f") focus();
    else if (key === "," || key === ".") alongRank(key === "," ? -1 : 1);
    else if (key === "n" && !playhead) beginStepping();
    else if (playhead && (key === "n" || key === "p")) stepping.step(key === "n");
    else if (playhead && key === " ") stepping.togglePlay();
    else if (moved(view)) changeView((old) => moved(old) ?? old);
    else return false;
    return true;
  });

  const shared = { source, views, view, changeView, palette, hidden: choices.hiddenActivities };
  return (
    <>
      <main aria-busy={selecting.busy}>
        <DiagnosticsOfRuns runs={runs} only={endsEarly} />
        <RunTable
          runs={runs}
          fit={view.fit}
          drawn={views.shown}
          onToggle={(each) => choose(({ hiddenRuns }) => ({ hiddenRuns: toggled(hiddenRuns, each) }))}
        />
        <DiagnosticsOfRuns runs={runs} only={(each) => !endsEarly(each)} />
        <Toolbar
          {...{ ...shared, choices, choose }}
          severalRuns={drawn.length > 1}
          onStep={() => (playhead ? stepping.finish() : beginStepping())}
          onSave={(format) =>
            void saveView(
              format,
              drawn.flatMap((each) => onScreen.current[each] ?? []),
              drawn.flatMap((each) => lanes.current[each] ?? []),
            )
          }
        />
        <div class="stage">
          <div>
            <Overview {...shared} runs={drawn} onDrawn={(each, now) => (lanes.current[each] = now)} />
            {drawn.map((each) => (
              <Timeline
                key={each}
                {...shared}
                run={each}
                maxHeight={drawn.length > 1 ? 256 : 512}
                arrows={choices.arrows}
                criticalPath={choices.criticalPath}
                chosenRank={choices.chosenRank}
                highlight={selection?.highlights[each] ?? null}
                playhead={playheadShare}
                onScrub={(share) => stepping.seek(views.timeAt(view, playhead?.run ?? each, share))}
                onChooseRank={(chosenRank) => choose({ chosenRank, arrows: true })}
                onPoint={(share) => (pointer.current = share)}
                onPick={(found) => (found ? pick(each, found.call, found.inGap) : choose({ picked: null }))}
                onDrawn={(now) => (onScreen.current[each] = now)}
              />
            ))}
            <Hints />
          </div>
          {playhead && (
            <StepPanel
              {...{ source, drawn, stepping }}
              ranksInView={views.ranksOf(view, playhead.run).size}
              onPick={(call, inGap) => pick(playhead.run, call, inGap)}
            />
          )}
        </div>
        <Summary
          source={source}
          drawn={drawn}
          query={{ run, ...views.windows(view)[run], ranks: views.ranksOf(view, run) }}
          onChooseRun={(chosen) => choose({ run: chosen })}
        />
      </main>
      {selecting.error !== null && (
        <aside class="details" role="alert">
          {selecting.error}
        </aside>
      )}
      {selection && (
        <Details
          {...{ runs, selection }}
          shown={views.shown}
          onGo={go}
          onFocus={focus}
          onClose={() => choose({ picked: null })}
        />
      )}
    </>
  );
}
