// The program's own point-to-point messages: who sent how much to whom, and in which sizes.
import { useMemo, useState } from "preact/hooks";
import { Figure } from "../findings/figure";
import type { HeatMap } from "../findings/findings";
import { formatBytes, formatCount } from "../format";
import { groupsOf } from "./groups";
import type { Summarised } from "./summary";

const binaryUnits = ["B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"];

function powerOfTwo(exponent: number): string {
  return `${2 ** (exponent % 10)} ${binaryUnits[Math.floor(exponent / 10)]}`;
}

export function Matrix(summarised: Summarised) {
  const { matrix } = summarised.summary;
  const [measure, setMeasure] = useState<"bytes" | "messages">("bytes");
  const chart = useMemo((): HeatMap => {
    const names = groupsOf(summarised).map(({ name }) => name);
    const values = matrix[measure].map((value, at) => (matrix.messages[at] > 0 ? Math.round(value) : null));
    const positive = values.flatMap((value) => value || []);
    const logarithmic = Math.max(...positive) > 100 * Math.min(...positive);
    return {
      kind: "heatMap",
      caption: "",
      xLabel: "To rank",
      yLabel: "From rank",
      columns: names,
      rows: names,
      values,
      fromZero: true,
      value:
        measure === "bytes"
          ? { label: "Bytes", unit: "bytes", logarithmic }
          : { label: "Messages", unit: "number", logarithmic },
    };
  }, [matrix, measure]);
  return (
    <figure aria-label="Communication matrix">
      <figcaption>
        Communication matrix
        <select
          aria-label="Measure"
          value={measure}
          onChange={({ currentTarget }) => setMeasure(currentTarget.value === "bytes" ? "bytes" : "messages")}
        >
          <option>bytes</option>
          <option>messages</option>
        </select>
      </figcaption>
      {matrix.messages.some((count) => count > 0) ? (
        <div class="findings">
          <Figure chart={chart} />
        </div>
      ) : (
        <p class="faint">These ranks send each other no point-to-point messages in this time.</p>
      )}
    </figure>
  );
}

export function Sizes({ summary: { sizes } }: Summarised) {
  const most = Math.max(...sizes.messages);
  if (most === 0) return null;
  return (
    <figure aria-label="Message sizes">
      <figcaption>Message sizes</figcaption>
      <table>
        <thead>
          <tr>
            <th>Size</th>
            <th>Total</th>
            <th>Messages</th>
            <th class="bar" />
          </tr>
        </thead>
        <tbody>
          {sizes.messages.map(
            (count, bits) =>
              count > 0 && (
                <tr>
                  <td>{bits < 2 ? `${bits} B` : `${powerOfTwo(bits - 1)} to under ${powerOfTwo(bits)}`}</td>
                  <td>{formatBytes(sizes.bytes[bits])}</td>
                  <td>{formatCount(Math.round(count))}</td>
                  <td class="bar">
                    <div>
                      <span
                        style={{
                          width: `${(100 * count) / most}%`,
                          minWidth: 1,
                          background: "var(--message)",
                        }}
                      />
                    </div>
                  </td>
                </tr>
              ),
          )}
        </tbody>
      </table>
    </figure>
  );
}
