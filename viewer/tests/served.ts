import assert from "node:assert/strict";
import { describe, it } from "node:test";
import type { Route } from "playwright-core";
import {
  assertNear,
  closeBrowserAfterwards,
  withReport,
  withServed,
  writeReport,
  type ReportPage,
} from "./report_page";
import { foresim, imageFilter, lammps, once, totalsOf } from "./runs";

const longRun = once(() => {
  foresim(
    "generate",
    "halo2d",
    "--ranks",
    "64",
    "--iterations",
    "2000",
    "--imbalance",
    "0.3",
    "-o",
    "plan.fsim",
  );
  foresim("simulate", "plan.fsim", "--platform", "ethernet-1g", "--model", "latency", "-o", "long.fsim");
  return "long.fsim";
});

/** What a reader sees on the way from both whole runs to one call of the first. */
async function tour(report: ReportPage): Promise<{ texts: string[]; colours: number[] }> {
  const texts: string[] = [];
  let colours: number[] = [];
  const look = async () => {
    await report.summarised();
    texts.push(...(await report.page.locator(".cards, .details, .stepping, .remarks").allInnerTexts()));
    for (const run of [0, 1])
      colours = colours.concat((await report.timeline(run).pixels(".colours")).flat(2));
  };
  await report.toggle("Arrows");
  await report.toggle("Fit each run");
  await look();
  await report.press(...Array<string>(10).fill("w"));
  await report.timeline(0).picture.click({ position: { x: 400, y: 40 } });
  await report.page.getByLabel("Selected call").waitFor();
  for (const key of [".", ".", "n", "n", "n", "p"]) {
    const panels = () => report.page.locator(".details, [role=status]").allInnerTexts();
    const before = String(await panels());
    await report.press(key);
    for (let tries = 0; tries < 200 && String(await panels()) === before; tries++) await report.drawn();
  }
  await look();
  return { texts, colours };
}

describe("a served page", () => {
  closeBrowserAfterwards();

  it("shows what a report of the same runs shows", async () => {
    const traces = [lammps().simulated, imageFilter().recorded];
    const tours: Awaited<ReturnType<typeof tour>>[] = [];
    const keep = async (report: ReportPage) => void tours.push(await tour(report));
    await withReport(writeReport(...traces), keep);
    await withServed(traces, keep);
    const [embedded, served] = tours;
    assert.match(served.texts.join(), /Step by step.*Computing before/s);
    assert.deepEqual(served.texts, embedded.texts);
    assert.equal(served.colours.length, embedded.colours.length);
    const differing = served.colours.filter((value, at) => Math.abs(value - embedded.colours[at]) > 3);
    assert.ok(differing.length < served.colours.length / 1000, `${differing.length} values differ`);
  });

  it("is sent pixels' worth of a large run, and reaches its single calls", () => {
    return withServed([longRun()], async (report) => {
      const { page } = report;
      await page.locator(".remarks", { hasNotText: /rough|sharpening/ }).waitFor();
      const totals = totalsOf(longRun());
      assertNear((await report.measureShares(0)).computing, totals.compute_s / totals.runtime_s, 0.005);
      await report.press(...Array<string>(16).fill("w"));
      await report.timeline(0).picture.hover({ position: { x: 500, y: 4 } });
      assert.match(await page.getByRole("tooltip").innerText(), /MPI_\w+ rank 0/);
      const sizes = await page.evaluate(() =>
        performance.getEntriesByType("resource").flatMap((entry) =>
          // The links' history has a bound of its own, and is sent once.
          /api\/query\/(?!link-history)/.test(entry.name)
            ? (entry as PerformanceResourceTiming).decodedBodySize
            : [],
        ),
      );
      assert.ok(
        sizes.length > 16 && Math.max(...sizes) < totals.calls / 3,
        `answers of ${sizes.join()} bytes`,
      );
    });
  });

  it("meets no error when it moves on from an answer that is being worked out", () =>
    withServed([longRun()], async ({ page }) => {
      const inFull = /api\/query\/summary.*ticket=(\d+)/;
      // Afresh, so that the query that is held is not one that the page had already begun.
      const address = page.url();
      await page.goto("about:blank");
      const held = new Promise<Route>((hold) => void page.route(inFull, hold, { times: 1 }));
      await page.goto(address);
      const route = await held;
      const cancelled = page.waitForResponse(`**/cancel?ticket=${inFull.exec(route.request().url())?.[1]}`);
      await page.keyboard.press("w");
      await cancelled;
      await route.continue();
      assert.equal((await route.request().response())?.status(), 204);
      await page.locator(".remarks", { hasNotText: /rough|sharpening/ }).waitFor();
    }));
});
