// Findings as a page: sections of sentences, tables and charts. The page around it shows their title.
import { Reflowing } from "../page/reflowing";
import { DiagnosticList } from "./diagnostics";
import { Figure } from "./figure";
import type { Block, Findings, Table } from "./findings";
import "./findings.css";
import { spell } from "./spell";

function TableView({ table: { caption, columns, rows } }: { table: Table }) {
  const kinds = columns.map((_, at) =>
    rows.some((row) => typeof row[at] === "number") ? "numbers" : "words",
  );
  return (
    <figure class="table">
      {caption && <figcaption>{caption}</figcaption>}
      <Reflowing of={rows}>
        <table>
          <thead>
            <tr>
              {columns.map(({ label }, at) => (
                <th class={kinds[at]}>{label}</th>
              ))}
            </tr>
          </thead>
          <tbody>
            {rows.map((row) => (
              <tr>
                {columns.map(({ label, unit }, at) => {
                  const cell = row.at(at);
                  return (
                    <td class={kinds[at]} data-label={label}>
                      {typeof cell === "number" ? spell(cell, unit) : cell}
                    </td>
                  );
                })}
              </tr>
            ))}
          </tbody>
        </table>
      </Reflowing>
    </figure>
  );
}

function BlockView({ block, others }: { block: Block; others: Block[] }) {
  // Sentences are written for the terminal too, which keeps to ASCII.
  if (block.kind === "paragraph")
    return <p class={block.prominent ? "prominent" : ""}>{block.text.replace(/(?<=\d )us\b/g, "µs")}</p>;
  return block.kind === "table" ? <TableView table={block} /> : <Figure chart={block} others={others} />;
}

export function FindingsView({ findings }: { findings: Findings }) {
  const all = findings.sections.flatMap(({ blocks }) => blocks);
  return (
    <div class="findings">
      <DiagnosticList diagnostics={findings.diagnostics} />
      {findings.sections.map(({ title, blocks }) => (
        <section>
          {title && <h2>{title}</h2>}
          {blocks.map((block) => (
            <BlockView block={block} others={block.kind === "heatMap" ? all : blocks} />
          ))}
        </section>
      ))}
    </div>
  );
}
