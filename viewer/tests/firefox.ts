import assert from "node:assert/strict";
import { mkdtempSync, statSync } from "node:fs";
import { join } from "node:path";
import { describe, it } from "node:test";
import { setTimeout as pause } from "node:timers/promises";
import { pathToFileURL } from "node:url";
import playwright, { type BrowserType } from "playwright-core";
import { formatTime } from "../src/format";
import { ReportPage, writeReport } from "./report_page";
import { folder, pipeline, run, totalsOf } from "./runs";

// Playwright's own Firefox is patched. This drives an ordinary one, by WebDriver BiDi.
const firefox = (playwright as unknown as { _bidiFirefox: BrowserType })._bidiFirefox;

/** Playwright is not told of this browser's downloads. The file is empty until it is whole. */
async function downloaded(file: string): Promise<string> {
  for (let tries = 0; tries < 300 && !statSync(file, { throwIfNoEntry: false })?.size; tries++)
    await pause(100);
  return file;
}

describe("in Firefox", () => {
  it("a report opens, draws, and saves its pictures", async () => {
    const downloads = mkdtempSync(join(folder, "downloads-"));
    const browser = await firefox.launch({
      executablePath:
        process.env.FIREFOX ?? run("sh", "-c", "command -v firefox-esr || command -v firefox").trim(),
      firefoxUserPrefs: {
        "browser.download.folderList": 2,
        "browser.download.dir": downloads,
        "network.dns.disabled": true,
        "network.captive-portal-service.enabled": false,
        "network.connectivity-service.enabled": false,
      },
    });
    try {
      const page = await browser.newPage({ viewport: { width: 1110, height: 1000 } });
      const faults: string[] = [];
      page.on("pageerror", (error) => faults.push(error.message));
      await page.goto(pathToFileURL(join(folder, writeReport(pipeline()).report)).href);
      const report = new ReportPage(page);
      await report.summarised();
      assert.equal(
        await page.locator(".runtime").innerText(),
        formatTime(totalsOf(pipeline()).runtime_s * 1e12),
      );
      const { Computing } = await report.legend();
      await report.timeline(0).stretch(0, Computing);

      for (const format of ["SVG", "PNG"] as const) {
        await report.click(`Save ${format}`);
        const file = await downloaded(join(downloads, `timeline.${format.toLowerCase()}`));
        assert.ok((await report.sharesIn(format, file, [Computing]))[0] > 0.03);
      }
      await page.getByRole("tab", { name: "Analysis" }).click();
      await page.locator(".findings svg").first().waitFor();
      assert.deepEqual(faults, []);
    } finally {
      await browser.close();
    }
  });
});
