/*! Foresim's viewer, under the MIT licence. It includes Preact: MIT licence, (c) 2015-present Jason Miller;
    and Observable Plot and D3: ISC licence, (c) Observable, Inc. and Mike Bostock. */
import "./style.css";
import { render, type ComponentChild } from "preact";
import { useState } from "preact/hooks";
import type { DataSource } from "./data/source";
import { describeError } from "./data/use_answer";
import { isReport, openEmbeddedSource } from "./embedded/source";
import { FindingsPage, findingsOnTheirOwn } from "./findings/findings_page";
import { App } from "./page/app";
import { openServedSource } from "./served/source";
import { ask } from "./workbench/api";
import { Session } from "./workbench/session";
import { Workbench } from "./workbench/workbench";

function show(page: ComponentChild): void {
  const root = document.getElementById("app") ?? document.body;
  root.replaceChildren();
  render(page, root);
}

/** A served page's runs come and go with the workbench. */
function ServedApp({ first, session }: { first: DataSource; session: Session }) {
  const [source, setSource] = useState(first);
  const [wasGivenRuns] = useState(session.state.runs.some(({ given }) => given));
  const reopen = async () => setSource(await openServedSource());
  return (
    <App
      source={source}
      opensWith={wasGivenRuns ? "Timeline" : "Workbench"}
      workbench={(look) => <Workbench session={session} onRunsChanged={reopen} onLook={look} />}
    />
  );
}

async function showServed(): Promise<void> {
  // The state first: a run that comes in between then shows as a change.
  const [setup, state] = await Promise.all([ask("setup", {}), ask("state", {})]);
  const first = await openServedSource();
  show(<ServedApp first={first} session={new Session(setup, state)} />);
}

function showFailure(text: (cause: string) => string) {
  return (error: unknown) => show(<main role="alert">{text(describeError(error))}</main>);
}

const findings = findingsOnTheirOwn();
if (findings) {
  show(<FindingsPage findings={findings} />);
} else if (isReport()) {
  openEmbeddedSource().then(
    (source) => show(<App source={source} />),
    showFailure(
      (cause) =>
        `This report cannot be shown (${cause}). If the file was changed, write it again with foresim report.`,
    ),
  );
} else {
  showServed().catch(showFailure((cause) => `The runs cannot be shown: ${cause}.`));
}
