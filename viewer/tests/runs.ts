// The built program, and the traces that the tests share. Each is made when first asked for.
import { execFileSync, spawn } from "node:child_process";
import { once as event } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { createInterface } from "node:readline";

export const build = resolve("..", process.env.FORESIM_BUILD ?? "build");
export const examples = join(build, "examples", "image-filter");
export const folder = mkdtempSync(join(tmpdir(), "foresim-viewer-"));
process.on("exit", () => rmSync(folder, { recursive: true }));

export const mpirun = ["mpirun.openmpi", "--oversubscribe", "-np", "4"];

export function run(program: string, ...words: string[]): string {
  const env = {
    ...process.env,
    OMPI_ALLOW_RUN_AS_ROOT: "1",
    OMPI_ALLOW_RUN_AS_ROOT_CONFIRM: "1",
    OMP_NUM_THREADS: "1",
  };
  return execFileSync(program, words, {
    cwd: folder,
    env,
    encoding: "utf8",
    stdio: "pipe",
    timeout: 180_000,
    maxBuffer: 1 << 26,
  });
}

export function foresim(...words: string[]): string {
  return run(join(build, "bin", "foresim"), ...words);
}

/** Starts foresim view. */
export function serve(...traces: string[]) {
  return serveIn(folder, ...traces);
}

export async function serveIn(cwd: string, ...traces: string[]) {
  const words = ["view", "--no-browser", ...traces];
  const view = spawn(join(build, "bin", "foresim"), words, {
    cwd,
    stdio: ["ignore", "pipe", "ignore"],
  });
  const ended = event(view, "exit");
  for await (const address of createInterface(view.stdout)) {
    const stop = async () => {
      view.kill("SIGINT");
      await ended;
    };
    return { address, pid: view.pid, stop };
  }
  throw new Error("foresim view ended without printing an address");
}

export function once<Value>(make: () => Value): () => Value {
  let made: Value | undefined;
  return () => (made ??= make());
}

export function simulated(trace: string, platform: string): string {
  const output = `${trace.replace(".fsim", "")}-on-${platform}.fsim`;
  foresim("simulate", trace, "--platform", platform, "-o", output);
  return output;
}

/** A trace in JSON Lines. */
export function written(name: string, trace: object, calls: object[]): string {
  writeFileSync(
    join(folder, `${name}.jsonl`),
    [{ trace }, ...calls].map((line) => `${JSON.stringify(line)}\n`).join(""),
  );
  foresim("convert", `${name}.jsonl`, `${name}.fsim`);
  return `${name}.fsim`;
}

export const imageFilter = once(() => {
  run(join(examples, "draw-image"), "noisy.ppm");
  foresim(
    "record",
    "-o",
    "filter.fsim",
    "--",
    ...mpirun,
    join(examples, "image-filter"),
    "noisy.ppm",
    "clean.ppm",
    "3",
  );
  return {
    recorded: "filter.fsim",
    slow: simulated("filter.fsim", "ethernet-10m"),
    fast: simulated("filter.fsim", "ethernet-1g"),
  };
});

export const lammps = once(() => {
  foresim(
    "record",
    "-o",
    "melt.fsim",
    "--",
    ...mpirun,
    "lmp",
    "-in",
    "/usr/share/lammps/examples/melt/in.melt",
  );
  return { recorded: "melt.fsim", simulated: simulated("melt.fsim", "ethernet-1g") };
});

export type Totals = Record<
  "runtime_s" | "compute_s" | "communication_s" | "wait_s" | "io_s" | "calls" | "messages",
  number
>;

export function totalsOf(trace: string): Totals {
  return JSON.parse(foresim("info", "--json", trace)) as Totals;
}

export interface ListedCall {
  rank: number;
  function: string;
  start_s: number;
  duration_s: number;
  waited_s: number;
  operations: { action: string; peer?: number; bytes: number }[];
}

/** As the command line lists them, which owes nothing to the page's own reading of the trace. */
export function allCallsOf(trace: string): ListedCall[] {
  return foresim("info", "--calls", "--json", trace)
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line) as ListedCall);
}

export function callsOf(trace: string, rank: number, name: string): ListedCall[] {
  return allCallsOf(trace).filter((call) => call.rank === rank && call.function === name);
}

/** Three ranks in a line. Twice, each receives 64 KiB from the one before, works 10 ms, and sends it on. */
export const pipeline = once(() => {
  foresim("generate", "pipeline", "--ranks", "3", "--iterations", "2", "--work", "10ms", "-o", "line.fsim");
  return simulated("line.fsim", "ethernet-100m");
});
