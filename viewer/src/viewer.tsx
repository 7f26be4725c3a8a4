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
import { Workbench } from "./workbench/workbench";

function show(page: ComponentChild): void {
  const root = document.getElementById("app") ?? document.body;
  root.replaceChildren();
  render(page, root);
}

/** A served page's runs come and go with the workbench. */
function ServedApp({ first }: { first: DataSource }) {
  const [source, setSource] = useState(first);
  const reopen = async () => setSource(await openServedSource());
  return <App source={source} workbench={(look) => <Workbench onRunsChanged={reopen} onLook={look} />} />;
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
  openServedSource().then(
    (source) => show(<ServedApp first={source} />),
    showFailure((cause) => `The runs cannot be shown: ${cause}.`),
  );
}
