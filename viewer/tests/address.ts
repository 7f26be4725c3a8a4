import assert from "node:assert/strict";
import { describe, it } from "node:test";
import { closeBrowserAfterwards, withBoth, withReport, writeReport } from "./report_page";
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

  it("lets Back undo a turn of the tabs and a zoom, and a reload keep the theme", () =>
    withBoth([pipeline()], async (report) => {
      const { page } = report;
      const axis = () => report.timeline(0).section.locator(".axis").innerText();
      const whole = await axis();
      await report.press("w");
      await page.waitForURL(/time=/);
      const zoomed = await axis();
      await page.getByRole("tab", { name: "Analysis" }).click();
      await page.locator(".findings").waitFor();
      for (const expected of [zoomed, whole]) {
        await page.goBack();
        await report.drawn();
        assert.equal(await axis(), expected);
      }
      await report.click("Dark");
      await page.reload();
      await page.getByRole("button", { name: "Light" }).waitFor();
      assert.equal(await page.locator("html.dark").count(), 1);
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
