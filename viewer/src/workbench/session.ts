// The workbench's state, and the steps that change it. It is kept in the browser tab's storage, so that the
// steps survive a reload.
import { describeError } from "../data/use_answer";
import { ask, Unreachable, type RunTotals, type Setup, type StepReport, type StepRequests } from "./api";
import {
  compileRequest,
  firstChoices,
  isSource,
  platformRequest,
  runRequest,
  withFileToggled,
  type Choices,
  type ChosenFile,
} from "./choices";

/** "compile", "run", or the number of a platform. */
export type Slot = "compile" | "run" | number;

export interface Step extends StepReport {
  /** The server's number; there is none if it refused the step. */
  id?: number;
  request: string;
  cancelling?: boolean;
}

export interface Result extends RunTotals {
  path: string;
  shown: boolean;
}

interface State {
  choices: Choices;
  steps: Partial<Record<Slot, Step>>;
  /** The steps still to come of what the user asked for, the running one first. */
  queue: Slot[];
  results: Result[];
}

const pollMilliseconds = 150;
// Each start of the server has another token, and so a state of its own.
const storageKey = `workbench ${location.pathname}`;

export class Session {
  state: State = { choices: firstChoices, steps: {}, queue: [], results: [] };
  fault = "";
  onChange = (): void => undefined;
  onRunsChanged = (): void | Promise<void> => undefined;

  constructor(readonly setup: Setup) {
    const stored = sessionStorage.getItem(storageKey);
    if (stored) this.state = JSON.parse(stored) as State;
    void this.work();
  }

  get busy(): boolean {
    return this.state.queue.length > 0;
  }

  get program(): string | undefined {
    return this.chosen("program") ?? this.productOf("compile");
  }

  get trace(): string | undefined {
    return this.chosen("trace") ?? this.productOf("run");
  }

  get simulations(): Slot[] {
    return this.state.choices.platforms.map(({ id }) => id);
  }

  /** From the chosen file to the last platform. */
  get allSteps(): Slot[] {
    const { files } = this.state.choices;
    if (files.length === 0) return [];
    if (files.some(isSource)) return ["compile", "run", ...this.simulations];
    return this.chosen("program") ? ["run", ...this.simulations] : this.simulations;
  }

  choose(changes: Partial<Choices>): void {
    this.update({ choices: { ...this.state.choices, ...changes } });
  }

  toggleFile(file: ChosenFile): void {
    this.update({ steps: {} });
    this.choose({ files: withFileToggled(this.state.choices.files, file) });
    const trace = this.chosen("trace");
    if (trace) void this.show(trace, true);
  }

  removePlatform(id: number): void {
    this.update({ steps: { ...this.state.steps, [id]: undefined } });
    this.choose({ platforms: this.state.choices.platforms.filter((platform) => platform.id !== id) });
  }

  /** Whether the step would now be asked for differently. */
  isStale(slot: Slot): boolean {
    const step = this.state.steps[slot];
    return step?.state === "done" && step.request !== JSON.stringify(this.requestFor(slot));
  }

  start(queue: Slot[]): void {
    if (this.busy) return;
    this.update({ queue });
    void this.work();
  }

  cancel(): void {
    const queue = this.state.queue.slice(0, 1);
    this.update({ queue });
    for (const slot of queue) {
      const step = this.state.steps[slot];
      if (step?.state === "running") this.setStep(slot, { ...step, cancelling: true });
    }
  }

  /** Puts a trace into the viewer and the results, or takes it out of the viewer. */
  async show(path: string, shown: boolean): Promise<void> {
    try {
      const totals = await (shown ? ask("show", { path }) : ask("hide", { path }));
      await this.onRunsChanged();
      const { results } = this.state;
      const known = results.some((result) => result.path === path);
      this.fault = "";
      this.update({
        results: known
          ? results.map((result) => (result.path === path ? { ...result, ...totals, shown } : result))
          : [...results, { ...(totals as RunTotals), path, shown }],
      });
    } catch (error) {
      this.report(describeError(error));
    }
  }

  private chosen(kind: ChosenFile["kind"]): string | undefined {
    return this.state.choices.files.find((file) => file.kind === kind)?.path;
  }

  private productOf(slot: Slot): string | undefined {
    const step = this.state.steps[slot];
    return step?.state === "done" ? step.product : undefined;
  }

  private requestFor(slot: Slot): StepRequests[keyof StepRequests] | undefined {
    const { choices } = this.state;
    if (slot === "compile") return compileRequest(choices);
    if (slot === "run") return runRequest(choices, this.program ?? "");
    const platform = choices.platforms.find(({ id }) => id === slot);
    return platform && { ...platformRequest(platform), trace: this.trace ?? "" };
  }

  private update(changes: Partial<State>): void {
    this.state = { ...this.state, ...changes };
    // The server has the output.
    const leanly = (key: string, value: unknown) => (key === "output" ? undefined : value);
    sessionStorage.setItem(storageKey, JSON.stringify(this.state, leanly));
    this.onChange();
  }

  private report(fault: string): void {
    this.fault = fault;
    this.onChange();
  }

  private setStep(slot: Slot, step: Step): Step {
    this.update({ steps: { ...this.state.steps, [slot]: step } });
    return step;
  }

  private async work(): Promise<void> {
    while (this.busy) {
      const [slot] = this.state.queue;
      const before = this.state.steps[slot];
      const step = await this.follow(slot, before?.state === "running" ? before : await this.launch(slot));
      if (step.product && slot !== "compile") await this.takeResult(slot, step.product, step, before);
      // One platform's failure does not concern the others.
      const goOn = step.state === "done" || (step.state === "failed" && typeof slot === "number");
      this.update({ queue: goOn ? this.state.queue.slice(1) : [] });
    }
  }

  private async launch(slot: Slot): Promise<Step> {
    const request = this.requestFor(slot);
    const step: Step = {
      request: JSON.stringify(request),
      command: "",
      state: "running",
      seconds: 0,
      explanation: "",
      outputBytes: 0,
    };
    this.setStep(slot, step);
    try {
      if (!request) throw new Error("This platform was removed.");
      const { id } = await ask(typeof slot === "number" ? "simulate" : slot, request);
      return this.setStep(slot, { ...step, ...this.state.steps[slot], id });
    } catch (error) {
      return this.setStep(slot, { ...step, state: "failed", explanation: describeError(error) });
    }
  }

  /** Polls until the step has ended, through any break in the connection. */
  private async follow(slot: Slot, first: Step): Promise<Step> {
    let step = first;
    while (step.state === "running") {
      try {
        if (step.id === undefined)
          throw new Error("The page was reloaded as this step began; start it again.");
        const outputBytes = step.output === undefined ? 0 : step.outputBytes;
        const route = this.state.steps[slot]?.cancelling ? "cancel" : "step";
        const report = await ask(route, { id: step.id, outputBytes });
        this.fault = "";
        step = this.setStep(slot, { ...step, ...this.state.steps[slot], ...report });
      } catch (error) {
        if (error instanceof Unreachable) this.report(error.message);
        else step = this.setStep(slot, { ...step, state: "failed", explanation: describeError(error) });
      }
      if (step.state === "running") await new Promise((done) => setTimeout(done, pollMilliseconds));
    }
    return step;
  }

  /** A new recording starts a new comparison, and a simulation takes the place of its twin. */
  private async takeResult(slot: Slot, path: string, step: Step, before?: Step): Promise<void> {
    const twin = before?.request === step.request ? before.product : undefined;
    const outdated = this.state.results.filter((old) => old.shown && (slot === "run" || old.path === twin));
    await this.show(path, true);
    for (const old of outdated) if (old.path !== path) await this.show(old.path, false);
  }

  /** After a reload, which forgets the output of the steps that have ended. */
  async recallOutput(): Promise<void> {
    for (const slot of ["compile", "run", ...this.simulations] as Slot[]) {
      const step = this.state.steps[slot];
      if (step?.id === undefined || step.state === "running") continue;
      this.setStep(slot, { ...step, ...(await ask("step", { id: step.id, outputBytes: 0 })) });
    }
  }
}
