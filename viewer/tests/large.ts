import assert from "node:assert/strict";
import { describe, it } from "node:test";
import { assertNear, closeBrowserAfterwards, withBoth, withReport, writeReport } from "./report_page";
import { foresim, once, totalsOf } from "./runs";

const halo = once(() => {
  foresim("generate", "halo2d", "--ranks", "4096", "--iterations", "8", "-o", "halo.fsim");
  foresim("simulate", "halo.fsim", "--platform", "ethernet-10g", "--model", "latency", "-o", "large.fsim");
  return "large.fsim";
});

describe("large runs", () => {
  closeBrowserAfterwards();

  it("blend ranks that outnumber the pixels, and reach any one of them", () =>
    withReport(writeReport(halo()), async (report) => {
      const timeline = report.timeline(0);
      assert.match(await timeline.remarks(), /8 ranks a line/);
      const totals = totalsOf(halo());
      assertNear((await report.measureShares(0)).computing, totals.compute_s / totals.runtime_s, 0.005);

      await report.filterRanks("4088-");
      assert.equal((await timeline.pixels(".colours")).length, 8);
      await report.press("e", "ArrowUp");
      await timeline.picture.hover({ position: { x: 500, y: 5 } });
      assert.match(await report.page.getByRole("tooltip").innerText(), /rank 4089/);
    }));

  it("go on zooming in on ranks while the picture shrinks from under the mouse", () =>
    withBoth([halo()], async (report) => {
      const { mouse, keyboard } = report.page;
      const { x, y, height } = await report.timeline(0).box();
      await mouse.move(x + 300, y + 0.9 * height);
      await keyboard.down("Alt");
      for (let notch = 0; notch < 14; notch++) {
        await mouse.wheel(0, -100);
        await report.drawn();
      }
      const names = await report.timeline(0).section.locator(".ranks button").allInnerTexts();
      assert.ok(names.length <= 4, `${names.length} ranks are named`);
      assertNear(Number(names[0]), 0.9 * 4096, 16);
    }));

  it("keep a true overview when the calls do not fit, and say what is left out", async () => {
    const written = writeReport(...Array<string>(5).fill(halo()));
    const totals = totalsOf(halo());
    const omission = `${totals.calls} calls and ${totals.messages} messages are left out`;
    assert.equal(written.warnings.filter((warning) => warning.includes(omission)).length, 1);
    await withReport(written, async (report) => {
      assert.ok((await report.page.getByLabel("Warnings").innerText()).includes(omission));
      assert.match(await report.timeline(0).remarks(), /overview only/);
      const profile = (await report.timeline(0).pixels(".profile canvas")).flat();
      const computing = String((await report.legend()).Computing);
      const stacked = profile.filter((pixel) => String(pixel) === computing).length / profile.length;
      assertNear(stacked, totals.compute_s / totals.runtime_s, 0.02);
      const shares = await report.measureShares(0);
      assertNear(shares.computing, totals.compute_s / totals.runtime_s, 0.005);
      assertNear(shares.communicating, totals.communication_s / totals.runtime_s, 0.005);
    });
  });
});
