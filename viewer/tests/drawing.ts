import assert from "node:assert/strict";
import { describe, it } from "node:test";
import { assertNear, closeBrowserAfterwards, seconds, withReport, writeReport } from "./report_page";
import { callsOf, imageFilter, lammps, totalsOf } from "./runs";

describe("what a report draws", () => {
  closeBrowserAfterwards();

  it("gives the same totals as the command line", async () => {
    const traces = Object.values(imageFilter());
    await withReport(writeReport(...traces), async ({ page }) => {
      const table = page.getByRole("table", { name: "Runs" });
      assert.doesNotMatch(await page.locator("body").innerText(), /Opening/);
      const headings = await table.locator("thead th").allInnerTexts();
      for (const [run, trace] of traces.entries()) {
        const cells = await table.locator("tbody tr").nth(run).locator("> *").allInnerTexts();
        const { runtime_s, compute_s, communication_s, wait_s, io_s } = totalsOf(trace);
        const expected = {
          Runtime: runtime_s,
          Computing: compute_s,
          Communicating: communication_s,
          Waiting: wait_s,
          "I/O": io_s,
        };
        assert.ok(cells[0].startsWith(trace.replace(".fsim", "")));
        for (const [heading, time] of Object.entries(expected)) {
          assertNear(seconds(cells[headings.indexOf(heading)]), time, time / 199);
        }
      }
    });
  });

  it("puts a call's waiting, its transfer and its arrow where the trace has them", async () => {
    const { slow } = imageFilter();
    const send = callsOf(slow, 0, "MPI_Send")[2];
    const [receive] = callsOf(slow, 3, "MPI_Recv");
    await withReport(writeReport(slow), async (report) => {
      const timeline = report.timeline(0);
      const { width, height } = await timeline.box();
      const perSecond = width / totalsOf(slow).runtime_s;
      const legend = await report.legend();
      const arrival = (receive.start_s + receive.duration_s) * perSecond;
      assertNear(
        (await timeline.stretch(3, legend.Waiting)).right,
        (receive.start_s + receive.waited_s) * perSecond,
        1,
      );
      assertNear((await timeline.stretch(3, legend.Messages)).right, arrival, 1);
      assertNear((await timeline.stretch(3, legend.Computing)).left, arrival, 1);

      // Two thirds of its way from the middle of row 0 to that of row 3, the arrow is in the middle of row 2.
      const x = Math.round((send.start_s * perSecond + 2 * arrival) / 3);
      const ink = async () => {
        const near = (await timeline.pixels(".marks"))[(height * 5) / 8].slice(x - 2, x + 3);
        return Math.max(...near.map(([red, , , alpha]) => ((255 - red) * alpha) / 255));
      };
      assert.ok((await ink()) > 80);
      await report.toggle("Arrows");
      assert.equal(await ink(), 0);
    });
  });

  it("draws runs on a common axis, or each fitted to the window", async () => {
    const { slow, fast } = imageFilter();
    await withReport(writeReport(slow, fast), async (report) => {
      const filled = async (run: number) => {
        const [master] = await report.timeline(run).pixels(".colours");
        return master.filter((pixel) => pixel[3] > 127).length / master.length;
      };
      assertNear(await filled(0), 1, 0.003);
      assertNear(await filled(1), totalsOf(fast).runtime_s / totalsOf(slow).runtime_s, 0.003);
      await report.toggle("Fit each run");
      assertNear(await filled(1), 1, 0.003);
    });
  });

  it("blends LAMMPS's calls, many to a pixel, in their true proportions", async () => {
    const traces = Object.values(lammps());
    await withReport(writeReport(...traces), async (report) => {
      await report.toggle("Fit each run");
      for (const [run, trace] of traces.entries()) {
        const totals = totalsOf(trace);
        const shares = await report.measureShares(run);
        assertNear(shares.computing, totals.compute_s / totals.runtime_s, 0.005);
        assertNear(shares.communicating, totals.communication_s / totals.runtime_s, 0.005);
      }
    });
  });

  it("thins LAMMPS's arrows, says so, and draws all of them when closer", async () => {
    const trace = lammps().simulated;
    await withReport(writeReport(trace), async (report) => {
      const timeline = report.timeline(0);
      const said = /arrows for (\d+) of ([\d,]+) messages/.exec(await timeline.remarks());
      assert.ok(said);
      assert.equal(Number(said[2].replace(",", "")), totalsOf(trace).messages);
      const inked = (await timeline.pixels(".marks"))
        .flat()
        .filter(([red, , , alpha]) => red < 200 && alpha > 32);
      const { width, height } = await timeline.box();
      assert.ok(
        inked.length > 200 && inked.length < 0.1 * width * height,
        `${inked.length} pixels of arrows`,
      );
      await report.press(...Array<string>(14).fill("w"));
      assert.equal(await timeline.remarks(), "");
    });
  });
});
