// The program's own point-to-point messages: who sent how much to whom, and in which sizes.
import { useMemo, useState } from "preact/hooks";
import type { Traffic } from "../data/summary";
import { Figure } from "../findings/figure";
import type { HeatMap } from "../findings/findings";
import { formatBytes, formatCount } from "../format";
import { groupsOf, nameRanks } from "./groups";
import type { Summarised } from "./summary";

const binaryUnits = ["B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"];

function powerOfTwo(exponent: number): string {
  return `${2 ** (exponent % 10)} ${binaryUnits[Math.floor(exponent / 10)]}`;
}

/** The groups in view, and those of their partners, in order of rank. */
function matrixOf(
  summarised: Summarised,
  measure: keyof Traffic,
): { names: string[]; values: (number | null)[] } {
  const { matrix, partners, toPartners, fromPartners } = summarised.summary;
  const groups = groupsOf(summarised);
  const ends = [
    ...groups.map(({ name, first }, place) => ({ name, first, place, inView: true })),
    ...partners.map(([first, last], place) => ({
      name: nameRanks(first, last),
      first,
      place,
      inView: false,
    })),
  ].sort((a, b) => a.first - b.first);
  const valueAt = (traffic: Traffic, at: number) =>
    traffic.messages[at] > 0 ? Math.round(traffic[measure][at]) : null;
  const values = ends.flatMap((from) =>
    ends.map((to) => {
      if (from.inView && to.inView) return valueAt(matrix, from.place * groups.length + to.place);
      if (from.inView) return valueAt(toPartners, from.place * partners.length + to.place);
      return to.inView ? valueAt(fromPartners, to.place * partners.length + from.place) : null;
    }),
  );
  return { names: ends.map(({ name }) => name), values };
}

export function Matrix(summarised: Summarised) {
  const { matrix, partners } = summarised.summary;
  const [measure, setMeasure] = useState<keyof Traffic>("bytes");
  const chart = useMemo((): HeatMap => {
    const { names, values } = matrixOf(summarised, measure);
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
      {chart.values.some((value) => value !== null) ? (
        <div class="findings">
          <Figure chart={chart} />
          {partners.length > 0 && (
            <p class="faint">With the other ranks that those in view send to or receive from.</p>
          )}
        </div>
      ) : (
        <p class="faint">These ranks have no point-to-point messages in this time.</p>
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
                  <td class="size">
                    {bits < 2 ? `${bits} B` : `${powerOfTwo(bits - 1)} to under ${powerOfTwo(bits)}`}
                  </td>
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
