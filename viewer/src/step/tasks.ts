// Stepping through a run. An event is a rank's entering or leaving a call or a region. Events come in order of time, then
// of rank, then of the rank's own calls, so that a step back undoes a step forth even among those of one instant.
import { markOf } from "../data/operation";
import type { RankSet } from "../data/rank_set";
import type { CallDetails, DataSource } from "../data/source";

/**
 * Only a rank's last call is ever left behind: after any other, the rank is before the next. One inside which the
 * run ended is never left.
 */
export interface Task {
  call: CallDetails;
  phase: "before" | "inside" | "after";
}

export interface Moment {
  time: number;
  tasks: Task[];
  /** The latest event, if a step led here. */
  event: { call: CallDetails; entered: boolean; undone: boolean } | null;
}

export async function momentAt(
  source: DataSource,
  run: number,
  ranks: RankSet,
  time: number,
): Promise<Moment> {
  const reached = async (call: CallDetails | null) => {
    const last = call && source.runs[run].earlyEnd?.[call.rank];
    if (!last || last.done || call.index <= last.call) return call;
    return source.call(run, { rank: call.rank, index: last.call }, false);
  };
  const calls = await Promise.all((await source.callsAt(run, ranks, time)).map(reached));
  const tasks = calls.flatMap((call): Task[] =>
    call ? [{ call, phase: time >= endOf(call) ? "after" : time >= call.from ? "inside" : "before" }] : [],
  );
  return { time, tasks, event: null };
}

function endOf(call: CallDetails): number {
  return call.unfinished ? Infinity : call.to;
}

function nextTime({ call, phase }: Task): number {
  return { before: call.from, inside: endOf(call), after: Infinity }[phase];
}

function lastTime({ call, phase }: Task): number {
  return { before: call.index > 0 ? call.gap.from : -Infinity, inside: call.from, after: call.to }[phase];
}

export function canStep({ tasks }: Moment, forth: boolean): boolean {
  return tasks.some((task) => Number.isFinite(forth ? nextTime(task) : lastTime(task)));
}

async function neighbour(source: DataSource, run: number, { rank, index }: CallDetails, by: number) {
  return source.call(run, { rank, index: index + by }, false);
}

function withTask(tasks: Task[], old: Task, task: Task): Task[] {
  return tasks.map((each) => (each === old ? task : each));
}

export async function stepForth(source: DataSource, run: number, moment: Moment): Promise<Moment> {
  if (!canStep(moment, true)) return moment;
  const task = moment.tasks.reduce((first, each) => (nextTime(each) < nextTime(first) ? each : first));
  // A region's mark is passed in one step.
  const entered = task.phase === "before" && markOf(task.call) === null;
  const following = entered ? null : await neighbour(source, run, task.call, 1);
  const next: Task = following
    ? { call: following, phase: "before" }
    : { ...task, phase: entered ? "inside" : "after" };
  const event = { call: task.call, entered, undone: false };
  return { time: entered ? task.call.from : task.call.to, tasks: withTask(moment.tasks, task, next), event };
}

export async function stepBack(source: DataSource, run: number, moment: Moment): Promise<Moment> {
  if (!canStep(moment, false)) return moment;
  const latest = (tasks: Task[]) =>
    tasks.reduce((last, each) => (lastTime(each) >= lastTime(last) ? each : last));
  const task = latest(moment.tasks);
  const entered = task.phase === "inside";
  const call = task.phase === "before" ? await neighbour(source, run, task.call, -1) : task.call;
  if (call === null) return moment;
  const tasks = withTask(moment.tasks, task, { call, phase: entered || markOf(call) ? "before" : "inside" });
  // Where the step forth from here had started, or else just before the run.
  const earlier = lastTime(latest(tasks));
  const time = Number.isFinite(earlier)
    ? earlier
    : Math.min(...tasks.map((each) => each.call.gap.from)) - 0.5;
  return { time, tasks, event: { call, entered, undone: true } };
}
