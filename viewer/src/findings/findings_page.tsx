// The report that holds findings alone, which src/web/findings_report.cpp writes.
import { useTheme } from "../page/theme";
import type { Findings } from "./findings";
import { FindingsView } from "./findings_view";

/** Null in any other page. */
export function findingsOnTheirOwn(): Findings | null {
  const text = document.getElementById("findings-alone")?.textContent;
  return text ? (JSON.parse(text) as Findings) : null;
}

export function FindingsPage({ findings }: { findings: Findings }) {
  const { dark, setDark } = useTheme();
  return (
    <main class="findings-page">
      <header>
        <h1>{findings.title}</h1>
        <button onClick={() => setDark(!dark)}>{dark ? "Light" : "Dark"}</button>
      </header>
      <FindingsView findings={findings} />
    </main>
  );
}
