// A step's state, command and output.
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Session, Slot, Step } from "./session";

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

function describe({ state, seconds, cancelling, id }: Step): string {
  const time = `${seconds.toFixed(1)} s`;
  if (state === "running") return cancelling ? "Cancelling" : `Running, ${time}`;
  if (state === "failed") return id === undefined ? "Not started" : `Failed after ${time}`;
  return state === "done" ? `Done in ${time}` : `Cancelled after ${time}`;
}

export function StepView({ session, slot }: { session: Session; slot: Slot }) {
  const step = session.state.steps[slot];
  const [opened, setOpened] = useState<boolean>();
  if (!step) return null;
  // A simulation's totals are in the table below.
  const open = opened ?? (typeof slot !== "number" || step.state !== "done");
  return (
    <div class={`step ${step.state}`}>
      <div class="state">
        <strong role="status">{describe(step)}</strong>
        {session.isStale(slot) && <span class="faint">The choices have changed since.</span>}
        {slot === "run" && step.state !== "done" && step.product && (
          <span class="faint">What was recorded until then is in the timeline.</span>
        )}
        {step.state === "running" && (
          <button disabled={step.cancelling} onClick={() => session.cancel()}>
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
      {step.command && <CommandLine command={step.command} />}
      {step.output && open && <Output text={step.output} follow={slot !== "compile"} />}
    </div>
  );
}
