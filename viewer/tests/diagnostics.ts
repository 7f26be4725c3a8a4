import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, it } from "node:test";
import { closeBrowserAfterwards, withReport, withServed, writeReport, type ReportPage } from "./report_page";
import { folder, foresim } from "./runs";

/** It has no clock, and a message that nobody receives. */
function oddTrace(): string {
  writeFileSync(join(folder, "odd.txt"), "0 compute 1e6\n0 send 1 0 8 6\n0 finalize\n1 finalize\n");
  return "odd.txt";
}

async function shown({ page }: ReportPage): Promise<string[]> {
  const list = page.getByRole("list", { name: "Warnings" });
  await list.waitFor();
  return (await list.locator("li").allInnerTexts()).map((text) => text.replace(/\s+/g, " "));
}

describe("diagnostics", () => {
  closeBrowserAfterwards();

  it("stand once for all the runs that have them, the gravest first, and on the analysis too", async () => {
    foresim("simulate", oddTrace(), "-p", "ideal", "-o", "odd-timed.fsim");
    const check = async (report: ReportPage) => {
      const onTimeline = await shown(report);
      assert.match(onTimeline[0], /^Warning All runs: unmatched messages: 1/);
      assert.ok(onTimeline.some((text) => text.startsWith("Note odd: the trace has no clock")));
      await report.page.getByRole("tab", { name: "Analysis" }).click();
      await report.page.locator(".findings").waitFor();
      assert.match((await shown(report))[0], /^Warning unmatched messages: 1/);
    };
    await withReport(writeReport("odd-timed.fsim", oddTrace()), check);
    await withServed(["odd-timed.fsim", oddTrace()], check);
  });
});
