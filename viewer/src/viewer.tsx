/*! Foresim's viewer, under the MIT licence. It includes Preact: MIT licence, (c) 2015-present Jason Miller;
    and Observable Plot and D3: ISC licence, (c) Observable, Inc. and Mike Bostock. */
import { render, type ComponentChild } from "preact";
import { openEmbeddedSource } from "./embedded/source";
import { FindingsPage, findingsOnTheirOwn } from "./findings/findings_page";
import { App } from "./page/app";
import "./style.css";

function show(page: ComponentChild): void {
  const root = document.getElementById("app") ?? document.body;
  root.replaceChildren();
  render(page, root);
}

const findings = findingsOnTheirOwn();
if (findings) show(<FindingsPage findings={findings} />);
else
  openEmbeddedSource().then(
    (source) => show(<App source={source} />),
    (error: unknown) =>
      show(
        <main role="alert">
          This report cannot be shown ({String(error)}). If the file was changed, write it again with foresim
          report.
        </main>,
      ),
  );
