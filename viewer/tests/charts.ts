import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, it } from "node:test";
import type { Locator } from "playwright-core";
import { spell } from "../src/findings/spell";
import { markup, writeSample } from "./findings_sample";
import { closeBrowserAfterwards, withBoth, withReport } from "./report_page";
import { folder, foresim, imageFilter, pipeline } from "./runs";

function parts(within: Locator, part: string): Locator {
  return within.locator(`g[aria-label="${part}"] > *`);
}

function sweep(name: string, ...axes: string[]): { report: string; runtimes: number[] } {
  foresim("sweep", pipeline(), "-p", "ethernet-1g", "-o", name, ...axes.flatMap((axis) => ["--vary", axis]));
  const { points } = JSON.parse(readFileSync(join(folder, name, "results.json"), "utf8")) as {
    points: { runtime_s: number }[];
  };
  return { report: `${name}/report.html`, runtimes: points.map(({ runtime_s }) => runtime_s) };
}

describe("charts", () => {
  closeBrowserAfterwards();

  it("of one quantity share a scale, label every tick, and call a tie a tie", () => {
    const swept = sweep(
      "maps",
      "network.latency=3ms,30ms,300ms",
      "network.bandwidth=1Mbit/s,1Gbit/s",
      "mpi.eager_limit=1kB,1MB",
      "seed=1,2",
    );
    const [least, greatest] = [Math.min(...swept.runtimes), Math.max(...swept.runtimes)];
    return withReport(swept, async ({ page }) => {
      const keys = await page.locator(".colour-key span").allInnerTexts();
      assert.deepEqual(
        keys.map((key) => key.replace(/\s+/g, " ")),
        Array<string>(4).fill(`${spell(least, "seconds")} ${spell(greatest, "seconds")}`),
      );
      const chart = page.locator(".lineChart [role=img]").first();
      for (const axis of ["x", "y"]) {
        const labels = await parts(chart, `${axis}-axis tick label`).allTextContents();
        assert.ok(labels.length > 1 && !labels.includes(""), String(labels));
        assert.equal(await parts(chart, `${axis}-axis tick`).count(), labels.length);
        assert.match((await parts(chart, `${axis}-axis label`).textContent()) ?? "", /logarithmic/);
      }
      const ties = swept.runtimes.filter((runtime) => runtime < 1.001 * least).length;
      assert.ok(ties > 1);
      assert.match(
        await page.locator(".prominent").first().innerText(),
        new RegExp(`^Fastest: .*a tie of ${ties} points`),
      );
    });
  });

  it("show steady growth as a straight line", () =>
    withReport(sweep("steady", "network.latency=10ms,200ms,400ms,600ms"), async ({ page }) => {
      const dots = await parts(page.locator(".lineChart"), "dot").evaluateAll((all) =>
        all.map((dot) => dot.getBoundingClientRect()).map(({ x, y }) => ({ x, y })),
      );
      const slopes = dots.slice(1).map(({ x, y }, at) => (dots[at].y - y) / (x - dots[at].x));
      assert.ok(slopes.length === 3 && Math.max(...slopes) < 1.2 * Math.min(...slopes), String(slopes));
    }));

  it("keep all of a long label", () =>
    withReport(writeSample(), async ({ page }) => {
      const labels = await parts(
        page.getByRole("img", { name: "Parts" }),
        "y-axis tick label",
      ).allTextContents();
      assert.equal(labels[2].replaceAll(" ", ""), markup.repeat(3).replaceAll(" ", ""));
    }));

  it("mark where each of several networks saturates", () => {
    const words = ["network", "--topology", "mesh,torus", "--dims", "4x4", "-o", "networks.html"];
    foresim(...words);
    return withReport({ report: "networks.html" }, async ({ page }) => {
      const rules = parts(page.getByRole("img", { name: "Accepted against offered" }), "rule");
      const places = await rules.evaluateAll((all) => all.map((rule) => Number(rule.getAttribute("x1"))));
      const loads = (await page.locator(".prominent").allInnerTexts()).flatMap(
        (text) => /saturates at ([\d.]+)/.exec(text)?.[1] ?? [],
      );
      assert.equal(places.length, 2);
      assert.equal(Math.sign(places[0] - places[1]), Math.sign(Number(loads[0]) - Number(loads[1])));
    });
  });

  it("ask a browser's user for no option of the command line", () =>
    withBoth([imageFilter().recorded], async ({ page }) => {
      await page.getByRole("tab", { name: "Analysis" }).click();
      await page.getByText("To try changes to a cluster's network").waitFor();
      assert.doesNotMatch(await page.locator(".analysis").innerText(), /--platform/);
    }));
});
