// A step's state, command and output.
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Slot, Step } from "./api";
import type { Session } from "./session";

/** As a terminal would leave it: without colour codes, and with only the last state of a progress line. */
function asShown(output: string): string {
  return (
    output
      // eslint-disable-next-line no-control-regex
      .replace(/\x1b\[[0-9;?]*[A-Za-z]/g, "")
      .split(/\r*\n/)
      .map((line) => line.replace(/\r$/, ""))
      .map((line) => line.slice(line.lastIndexOf("\r") + 1))
      .join("\n")
      .trimEnd()
  );
}

function Output({ text, follow }: { text: string; follow: boolean }) {
  const box = useRef<HTMLPreElement>(null);
  const atEnd = useRef(true);
  useLayoutEffect(() => {
    if (follow && atEnd.current) box.current?.scrollTo(0, box.current.scrollHeight);
  }, [text, follow]);
  return (
    <pre
      ref={box}
      role="log"
      tabIndex={0}
      onScroll={({ currentTarget: { scrollTop, clientHeight, scrollHeight } }) =>
        (atEnd.current = scrollTop + clientHeight >= scrollHeight - 4)
      }
    >
      {asShown(text)}
    </pre>
  );
}

function CommandLine({ command }: { command: string }) {
  const [copied, setCopied] = useState("");
  return (
    <div class="command">
      <code>{command}</code>
      <button
        title="Run from the workbench's folder, this command does the same"
        onClick={() => void navigator.clipboard.writeText(command).then(() => setCopied(command))}
      >
        {copied === command ? "Copied" : "Copy"}
      </button>
    </div>
  );
}

function describe({ state, seconds, cancelling, stall }: Step): string {
  const time = `${seconds.toFixed(1)} s`;
  return {
    running: cancelling ? "Cancelling" : `${stall?.deadlock ? "Deadlocked" : "Running"}, ${time}`,
    done: `Done in ${time}`,
    endedEarly: "Ended early",
    failed: `Failed after ${time}`,
    cancelled: `Cancelled after ${time}`,
    refused: "Not started",
  }[state];
}

function Stall({ seconds, deadlock, places }: NonNullable<Step["stall"]>) {
  return (
    <div class={deadlock ? "places deadlock" : "places"} role="group" aria-label="Where the ranks are">
      No rank has begun or ended an MPI call for {seconds.toFixed(0)} s
      {deadlock ? ", and each waits for another or is done: a deadlock." : "."}
      <ul>
        {places.map((place) => (
          <li>{place}</li>
        ))}
      </ul>
    </div>
  );
}

export function StepView({ session, slot }: { session: Session; slot: Slot }) {
  const step = session.state.steps[slot];
  const [opened, setOpened] = useState<boolean>();
  if (!step) return null;
  // A simulation's totals are in the table below.
  const open =
    opened ?? (slot === "compile" || slot === "run" || step.state === "failed" || step.state === "running");
  return (
    <div class={`step ${step.state}`}>
      <div class="state">
        <strong role="status">{describe(step)}</strong>
        {session.isStale(slot) && <span class="faint">The choices have changed since.</span>}
        {step.state !== "running" && step.changed.length > 0 && (
          <span class="changed">
            {step.changed.join(", ")} {step.changed.length > 1 ? "have" : "has"} changed since.
          </span>
        )}
        {slot === "run" && step.state !== "done" && step.product && (
          <span class="faint">What was recorded until then is in the timeline.</span>
        )}
        {step.state === "running" && (
          <button disabled={step.cancelling} onClick={() => void session.send("cancel", {})}>
            Cancel
          </button>
        )}
        {step.output && (
          <button class="link" onClick={() => setOpened(!open)}>
            {open ? "Hide output" : "Show output"}
          </button>
        )}
      </div>
      {step.explanation && <p role="alert">{step.explanation}</p>}
      {step.stall && <Stall {...step.stall} />}
      {step.earlyEnd && <p class="places">{step.earlyEnd.replace(/^./, (letter) => letter.toUpperCase())}</p>}
      {step.command && <CommandLine command={step.command} />}
      {step.output && open && <Output text={step.output} follow={slot !== "compile"} />}
    </div>
  );
}
