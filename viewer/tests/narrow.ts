import assert from "node:assert/strict";
import { describe, it } from "node:test";
import type { Page } from "playwright-core";
import { closeBrowserAfterwards, withServed } from "./report_page";
import { imageFilter } from "./runs";

/** The figures with a unit that reach beyond the window, or beyond a box that hides or scrolls the rest. */
function cutFigures(page: Page): Promise<string[]> {
  return page.evaluate(() => {
    const cut: string[] = [];
    const texts = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
    for (let text = texts.nextNode(); text; text = texts.nextNode()) {
      if (
        !/\d( ?(%|[µmn]?s|[kKMG]?i?B)\b|%)/.test(text.textContent ?? "") ||
        text.parentElement?.closest("script, style, title, option")
      )
        continue;
      const range = document.createRange();
      range.selectNodeContents(text);
      const { left, right, width } = range.getBoundingClientRect();
      let room = innerWidth;
      for (let box = text.parentElement; box; box = box.parentElement)
        if (getComputedStyle(box).overflowX !== "visible")
          room = Math.min(room, box.getBoundingClientRect().right);
      if (width > 0 && (left < -1 || right > room + 1)) cut.push(text.textContent ?? "");
    }
    return cut;
  });
}

describe("a narrow window", () => {
  closeBrowserAfterwards();

  it("cuts no figure off its unit", () =>
    withServed([imageFilter().slow, imageFilter().recorded], async (report) => {
      const { page } = report;
      for (const width of [390, 800]) {
        await page.setViewportSize({ width, height: 900 });
        await report.goTo("call=0,1,2,0&step=0,1e11");
        await report.summarised();
        assert.deepEqual(await cutFigures(page), []);
        for (const [tab, ready] of [
          ["analysis", ".analysis svg"],
          ["workbench", ".results"],
        ]) {
          await report.goTo(`tab=${tab}`);
          await page.locator(ready).first().waitFor();
          assert.deepEqual(await cutFigures(page), []);
        }
      }
    }));
});
