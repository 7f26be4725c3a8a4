// Times foresim view in Chromium on the traces named, as bench/viewer/large_traces.sh makes them. A time runs
// from the start of the command, or from the key, to the frame that shows the new picture.
import { readFileSync } from "node:fs";
import type { Page } from "playwright-core";
import { openBrowser } from "../tests/report_page";
import { serve } from "../tests/runs";

// Each zooms by 1.5. They lead from the whole run to a few iterations, along it, and back.
function keysFor(depth: number): string[] {
  return ["w".repeat(depth), "dddd", "s".repeat(depth)].join("").split("");
}

function timeKey(page: Page, key: string): Promise<number> {
  return page.evaluate(async (pressed) => {
    const timeline = document.querySelector(".timeline");
    const start = performance.now();
    await new Promise<void>((done) => {
      const observer = new MutationObserver(() => {
        if (timeline?.ariaBusy !== "false") return;
        observer.disconnect();
        done();
      });
      if (timeline) observer.observe(timeline, { attributeFilter: ["aria-busy"] });
      dispatchEvent(new KeyboardEvent("keydown", { key: pressed }));
    });
    await new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
    return performance.now() - start;
  }, key);
}

/** In milliseconds, rising. The pause lets the page ask for whatever follows a zoom, as a reader would. */
async function timeZooms(page: Page, depth: number): Promise<number[]> {
  const times = [];
  for (const key of keysFor(depth)) {
    times.push(await timeKey(page, key));
    await page.waitForTimeout(120);
  }
  return times.sort((a, b) => a - b);
}

function spread(times: number[]): string {
  return [0.5, 0.9, 1].map((share) => times[Math.floor(share * (times.length - 1))].toFixed(0)).join(" / ");
}

async function measure(page: Page, trace: string): Promise<string[]> {
  const start = performance.now();
  const since = () => ((performance.now() - start) / 1000).toFixed(2);
  const { address, pid, stop } = await serve(trace);
  try {
    await page.goto(address, { waitUntil: "commit" });
    await page.waitForFunction(() => document.querySelector(".timeline[aria-busy=false]") !== null);
    const first = since();
    const [{ info }] = (await (await fetch(`${address}api/query/runs`)).json()) as [
      { info: { ranks: number; calls: number } },
    ];
    const depth = Math.ceil(Math.log(info.calls / info.ranks / 20) / Math.log(1.5));
    const early = await timeZooms(page, depth);
    await page.locator(".remarks", { hasNotText: /rough|sharpening/ }).waitFor({ timeout: 300_000 });
    const sharp = since();
    const late = await timeZooms(page, depth);
    const largest = await page.evaluate(() =>
      Math.max(
        ...(performance.getEntriesByType("resource") as PerformanceResourceTiming[]).map(
          (entry) => entry.decodedBodySize,
        ),
      ),
    );
    const peak = Number(/VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${pid ?? 0}/status`, "utf8"))?.[1]) / 1024;
    return [
      info.ranks,
      info.calls,
      first,
      sharp,
      spread(early),
      spread(late),
      (largest / 1e6).toFixed(1),
      peak.toFixed(0),
    ].map(String);
  } finally {
    await page.goto("about:blank");
    await stop();
  }
}

const browser = await openBrowser();
const page = await browser.newPage({ viewport: { width: 1400, height: 900 } });
await page.addInitScript(() => performance.setResourceTimingBufferSize(10_000));
const headings = [
  "Ranks",
  "Calls",
  "First picture, s",
  "Sharp by, s",
  "Zoom at once, ms",
  "Zoom later, ms",
  "Largest answer, MB",
  "Server, MiB",
];
console.log(`| ${headings.join(" | ")} |\n|${"---|".repeat(headings.length)}`);
for (const trace of process.argv.slice(2)) console.log(`| ${(await measure(page, trace)).join(" | ")} |`);
console.log("Zooms: median / 90th percentile / slowest.");
await browser.close();
