import assert from "node:assert/strict";
import { describe, it } from "node:test";
import {
  assertNear,
  closeBrowserAfterwards,
  seconds,
  withReport,
  writeReport,
  type ReportPage,
} from "./report_page";
import { allCallsOf, callsOf, pipeline, totalsOf } from "./runs";

async function status({ page }: ReportPage): Promise<{ time: number; event: string }> {
  const [number, unit, ...event] = (await page.getByRole("status").innerText()).split(" ");
  return { time: seconds(`${number} ${unit}`), event: event.join(" ") };
}

function tasks({ page }: ReportPage): Promise<string[]> {
  return page.getByLabel("Tasks").locator("li > span:first-of-type").allInnerTexts();
}

describe("step by step", () => {
  closeBrowserAfterwards();

  it("meets every event in order of time, and goes back the same way", () =>
    withReport(writeReport(pipeline()), async (report) => {
      const events = allCallsOf(pipeline())
        .flatMap(({ rank, function: name, start_s, duration_s }) => [
          { rank, time: start_s, event: `Rank ${rank} enters ${name}` },
          { rank, time: start_s + duration_s, event: `Rank ${rank} leaves ${name}` },
        ])
        .sort((a, b) => Math.round(1e11 * (a.time - b.time)) || a.rank - b.rank);
      await report.click("Step by step");
      const before: string[][] = [];
      for (const { time, event } of events) {
        before.push(await tasks(report));
        await report.press("n");
        assert.equal((await status(report)).event, event);
        assertNear((await status(report)).time, time, 1e-6);
      }
      assert.ok(await report.page.getByLabel("Next event").isDisabled());
      assert.deepEqual(
        await tasks(report),
        [0, 1, 2].map((rank) => `Rank ${rank} has finished`),
      );
      for (const expected of before.reverse()) {
        await report.press("p");
        assert.deepEqual(await tasks(report), expected);
      }
    }));

  it("says whom each rank waits for, and draws the run only so far", () =>
    withReport(writeReport(pipeline()), async (report) => {
      const [send] = callsOf(pipeline(), 0, "MPI_Send");
      const timeline = report.timeline(0);
      await report.click("Step by step");
      const { x, width } = await timeline.box();
      const halfway = (width * send.start_s) / totalsOf(pipeline()).runtime_s / 2;
      await timeline.section.locator(".axis").click({ position: { x: halfway, y: 5 } });
      await report.drawn();
      assert.deepEqual(await tasks(report), [
        "Rank 0 computes",
        "Rank 1 waits for rank 0 to send",
        "Rank 2 waits for rank 1 to send",
      ]);
      assertNear((await timeline.picture.locator(".future").boundingBox())?.x ?? 0, x + halfway, 1.5);
    }));

  it("plays until paused", () =>
    withReport(writeReport(pipeline()), async (report) => {
      await report.click("Step by step");
      await report.page.getByLabel("Speed").selectOption("2");
      await report.click("Play");
      await report.page.getByText("Rank 1 computes").waitFor();
      await report.click("Pause");
      const paused = await status(report);
      assert.ok(paused.time > callsOf(pipeline(), 0, "MPI_Send")[0].start_s);
      await report.page.waitForTimeout(100);
      assert.deepEqual(await status(report), paused);
    }));
});
