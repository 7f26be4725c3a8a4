import assert from "node:assert/strict";
import { describe, it } from "node:test";
import { closeBrowserAfterwards, withReport, writeReport } from "./report_page";
import { imageFilter, pipeline } from "./runs";

describe("the address", () => {
  closeBrowserAfterwards();

  it("brings the same view back on a reload", () =>
    withReport(writeReport(imageFilter().slow, imageFilter().fast), async (report) => {
      const { page } = report;
      const timeline = report.timeline(1);
      const look = async () => [
        await timeline.pixels(".colours"),
        await timeline.pixels(".marks"),
        await page.getByLabel("Selected call").innerText(),
      ];
      await report.toggle("Fit each run");
      await report.filterRanks("0, 2-3");
      await report.click("Waiting");
      await timeline.section.getByRole("button", { name: "rank 2" }).click();
      await report.press("w", "a", ".", ".");
      const before = await look();
      await page.waitForURL(/call=0,0,1,0/);
      await page.reload();
      await report.drawn();
      assert.deepEqual(await look(), before);
    }));

  it("falls back on the whole run for what makes no sense", () =>
    withReport(writeReport(pipeline()), async (report) => {
      const whole = await report.timeline(0).pixels(".colours");
      for (const hash of [
        "time=5,1&ranks=x&call=9,9,9,0&step=7,1&tab=x&run=4",
        "time=-1e300,NaN&without=0&ranks=70&focus=1",
      ]) {
        await report.page.evaluate((text) => (location.hash = text), hash);
        await report.drawn();
        assert.deepEqual(await report.timeline(0).pixels(".colours"), whole);
      }
    }));
});
