// What to know before trusting a result. Every page shows it through DiagnosticList.
import type { Diagnostic } from "./findings";

const severities = {
  error: { label: "Error", order: 0 },
  warning: { label: "Warning", order: 1 },
  info: { label: "Note", order: 2 },
};

/** It stands before all figures. */
export function endsEarly({ name }: Diagnostic): boolean {
  return name === "incomplete";
}

/** `of` says whose a diagnostic is, where a page shows several runs. The gravest come first. */
export function DiagnosticList({ diagnostics }: { diagnostics: readonly (Diagnostic & { of?: string })[] }) {
  if (diagnostics.length === 0) return null;
  const sorted = [...diagnostics].sort((a, b) => severities[a.severity].order - severities[b.severity].order);
  return (
    <ul class="diagnostics" aria-label="Warnings">
      {sorted.map(({ name, severity, text, of }) => (
        <li class={severity}>
          <span class="severity" title={name}>
            {severities[severity].label}
          </span>{" "}
          <span>
            {of !== undefined && <strong>{of}: </strong>}
            {text}
          </span>
        </li>
      ))}
    </ul>
  );
}

/** Simulated runs inherit their recording's diagnostics, so each stands once, with the runs that have it. */
export function DiagnosticsOfRuns({
  runs,
  only = () => true,
}: {
  only?: (diagnostic: Diagnostic) => boolean;
  runs: readonly { label: string; diagnostics: Diagnostic[] }[];
}) {
  const merged = new Map<string, { diagnostic: Diagnostic; labels: string[] }>();
  for (const { label, diagnostics } of runs) {
    for (const [key, diagnostic] of new Map(
      diagnostics.filter(only).map((each) => [`${each.name} ${each.text}`, each]),
    ))
      merged.set(key, { diagnostic, labels: [...(merged.get(key)?.labels ?? []), label] });
  }
  const diagnostics = [...merged.values()].map(({ diagnostic, labels }) => ({
    ...diagnostic,
    of: labels.length > 1 && labels.length === runs.length ? "All runs" : labels.join(", "),
  }));
  return <DiagnosticList diagnostics={diagnostics} />;
}
