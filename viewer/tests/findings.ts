import assert from "node:assert/strict";
import { describe, it } from "node:test";
import { spell } from "../src/findings/spell";
import { markup, writeSample } from "./findings_sample";
import { closeBrowserAfterwards, withReport } from "./report_page";

describe("a page of findings", () => {
  closeBrowserAfterwards();

  it("spells numbers in their units, and keeps all names as text", () =>
    withReport(writeSample(), async ({ page }) => {
      assert.equal(await page.locator(".prominent").innerText(), `Verdict: 5 µs, 2 users ${markup}`);
      assert.deepEqual(await page.locator("td").allInnerTexts(), [
        ...[markup, "80.0 ms", "100 Mbit/s"],
        ...["  none", "", ""],
      ]);
      assert.equal(await page.locator("img, b").count(), 0);
    }));

  it("rounds an exact half as the sentences beside it do", () => {
    assert.deepEqual(
      [40.25, 40.75, 1.125, 102.5, 0.1235].map((value) => spell(value, "number")),
      ["40.2", "40.8", "1.12", "102", "0.123"],
    );
  });

  it("draws each kind of chart, with gaps for missing values", () =>
    withReport(writeSample(), async ({ page }) => {
      const marks = (chart: string, kind: string) =>
        page.getByRole("img", { name: chart }).locator(`g[aria-label=${kind}] > *`).count();
      assert.equal(await marks("Parts", "bar"), 7 + 2 + 1);
      assert.equal(await marks("Traffic", "cell"), 5);
      // A logarithmic axis has no place for the 0.
      assert.equal(await marks("Runtime", "dot"), 6 + 6);
      assert.doesNotMatch(await page.locator(".findings").innerHTML(), /NaN|undefined/);
    }));

  it("fits a narrow window", () =>
    withReport(writeSample(), async (report) => {
      await report.page.setViewportSize({ width: 420, height: 800 });
      await report.page.waitForFunction(() => document.documentElement.scrollWidth <= innerWidth);
    }));
});
