// Compiling, running and simulating a program without a terminal, on the machine that serves the page.
import { useEffect, useReducer, useState } from "preact/hooks";
import { describeError } from "../data/use_answer";
import { ask } from "./api";
import { Session } from "./session";
import { LookStage, ProgramStage, RunStage, SimulateStage } from "./stages";
import "./workbench.css";

interface WorkbenchProps {
  /** The server has gained or lost a run. It is awaited, so an older list of runs never follows a newer one. */
  onRunsChanged: () => void | Promise<void>;
  /** The user asks to see the timelines. */
  onLook: () => void;
}

let opening: Promise<Session> | undefined;

async function openSession(): Promise<Session> {
  const session = new Session(await ask("setup", {}));
  await session.recallOutput();
  return session;
}

export function Workbench({ onRunsChanged, onLook }: WorkbenchProps) {
  const [session, setSession] = useState<Session>();
  const [fault, setFault] = useState("");
  const [, redraw] = useReducer((count: number) => count + 1, 0);
  useEffect(() => {
    (opening ??= openSession()).then(setSession, (error: unknown) => {
      opening = undefined;
      setFault(describeError(error));
    });
  }, []);
  if (!session) return <div class="workbench">{fault && <p role="alert">{fault}</p>}</div>;

  session.onChange = () => redraw(undefined);
  session.onRunsChanged = onRunsChanged;
  return (
    // The timeline's keys are letters too.
    <div class="workbench" onKeyDown={(event) => event.stopPropagation()}>
      <div class="overall">
        <p>Predict how your MPI program runs on other clusters. Take the steps one by one, or all at once.</p>
        {session.busy ? (
          <button onClick={() => session.cancel()}>Stop</button>
        ) : (
          <button
            class="primary"
            disabled={session.allSteps.length === 0}
            onClick={() => session.start(session.allSteps)}
          >
            Do all steps
          </button>
        )}
        {session.fault && <p role="alert">{session.fault}</p>}
      </div>
      <ProgramStage session={session} />
      <RunStage session={session} />
      <SimulateStage session={session} />
      <LookStage session={session} onLook={onLook} />
    </div>
  );
}
