import assert from "node:assert/strict";
import { describe, it } from "node:test";
import { closeBrowserAfterwards, withReport, withServed, writeReport, type ReportPage } from "./report_page";
import { callsOf, foresim, pipeline, totalsOf } from "./runs";

async function checkAnalysis(report: ReportPage): Promise<void> {
  const { page } = report;
  await page.getByRole("tab", { name: "Analysis" }).click();
  const verdict = await page.locator(".findings .prominent").innerText();
  const printed = foresim("analyze", "--no-what-if", pipeline()).replace(/\s+/g, " ");
  assert.ok(verdict.length > 20 && printed.includes(verdict), verdict);

  await report.click("Show the critical path on the timeline");
  // The path starts with rank 0's work, and ends with rank 2's. It lies 4 pixels above a row's lower edge.
  const pixels = await report.timeline(0).pixels(".marks");
  const onPath = (rank: number, time: number) => {
    const line = pixels[((rank + 1) * pixels.length) / 3 - 4];
    const [red, green] = line[Math.floor((line.length * time) / totalsOf(pipeline()).runtime_s)];
    return red > 200 && green < 60;
  };
  const early = callsOf(pipeline(), 0, "MPI_Send")[0].start_s / 2;
  const late = totalsOf(pipeline()).runtime_s - 0.005;
  assert.deepEqual(
    [0, 1, 2].map((rank) => onPath(rank, early)),
    [true, false, false],
  );
  assert.deepEqual(
    [0, 1, 2].map((rank) => onPath(rank, late)),
    [false, false, true],
  );
}

describe("the analysis", () => {
  closeBrowserAfterwards();

  it("is the command line's in a report, and its critical path is drawn", () =>
    withReport(writeReport(pipeline()), checkAnalysis));

  it("is the same on a served page", () => withServed([pipeline()], checkAnalysis));

  it("asks for a trace without a clock to be simulated", () => {
    foresim("generate", "allreduce", "--ranks", "2", "-o", "plan.fsim");
    return withReport(writeReport("plan.fsim"), async (report) => {
      await report.toggle("Critical path");
      assert.match(await report.timeline(0).remarks(), /no critical path: the trace has no clock/);
      await report.page.getByRole("tab", { name: "Analysis" }).click();
      assert.match(await report.page.getByRole("alert").innerText(), /foresim simulate/);
    });
  });
});
