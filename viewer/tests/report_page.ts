// A report open in Chromium, read as a person would: by its text and by the pixels of its canvases.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { chromium, type Browser, type Locator, type Page } from "playwright-core";
import { after } from "node:test";
import { folder, foresim, run, serve } from "./runs";

let browser: Browser | undefined;
let reports = 0;

export async function openBrowser(): Promise<Browser> {
  return (browser ??= await chromium.launch({
    executablePath: process.env.CHROMIUM ?? run("sh", "-c", "command -v chromium").trim(),
    args: [
      "--disable-gpu",
      "--disable-quic",
      "--disable-background-networking",
      "--disable-component-update",
    ],
  }));
}

/** Call it in each suite: an open browser would keep Node.js from ending. */
export function closeBrowserAfterwards(): void {
  after(async () => {
    await browser?.close();
    browser = undefined;
  });
}

export function seconds(text: string): number {
  const [number, unit] = text.split(" ");
  return Number(number) / 1000 ** ["s", "ms", "µs", "ns", "ps"].indexOf(unit);
}

export function assertNear(actual: number, expected: number, slack: number): void {
  assert.ok(Math.abs(actual - expected) <= slack, `${actual} is not within ${slack} of ${expected}`);
}

export class TimelineOnPage {
  readonly picture: Locator;

  constructor(readonly section: Locator) {
    this.picture = section.getByRole("img");
  }

  async box(): Promise<{ x: number; y: number; width: number; height: number }> {
    const box = await this.picture.boundingBox();
    assert.ok(box);
    return box;
  }

  /** Red, green, blue and alpha of each pixel, row by row. */
  async pixels(layer: ".colours" | ".marks" | ".profile canvas"): Promise<number[][][]> {
    const { width, base64 } = await this.section.locator(layer).evaluate((canvas: HTMLCanvasElement) => {
      const data = canvas.getContext("2d")?.getImageData(0, 0, canvas.width, canvas.height).data ?? [];
      return {
        width: canvas.width,
        base64: btoa(Array.from(data, (byte) => String.fromCharCode(byte)).join("")),
      };
    });
    const bytes = Buffer.from(base64, "base64");
    return Array.from({ length: bytes.length / 4 / width }, (_, y) =>
      Array.from({ length: width }, (_, x) => [
        ...bytes.subarray(4 * (y * width + x), 4 * (y * width + x + 1)),
      ]),
    );
  }

  /** The first stretch of a row that has this colour and is wider than a few pixels. */
  async stretch(row: number, colour: number[]): Promise<{ left: number; right: number }> {
    const matches = (await this.pixels(".colours"))[row].map((pixel) =>
      String(pixel) === String(colour) ? "x" : " ",
    );
    const found = /x{8,}/.exec(matches.join(""));
    assert.ok(found, `row ${row} has no stretch of ${String(colour)}`);
    return { left: found.index, right: found.index + found[0].length };
  }

  remarks(): Promise<string> {
    return this.section.locator(".remarks").innerText();
  }
}

export class ReportPage {
  constructor(readonly page: Page) {}

  timeline(run: number): TimelineOnPage {
    return new TimelineOnPage(this.page.locator(".timeline").nth(run));
  }

  /** Waits until what the last action asked for is drawn. */
  async drawn(): Promise<void> {
    await this.page.evaluate(() => new Promise((done) => requestAnimationFrame(() => setTimeout(done))));
    await this.page.waitForFunction(
      () => document.querySelector("main") && !document.querySelector("[aria-busy=true]"),
    );
  }

  async press(...keys: string[]): Promise<void> {
    for (const key of keys) {
      await this.page.keyboard.press(key);
      await this.drawn();
    }
  }

  async toggle(label: string): Promise<void> {
    await this.page.getByLabel(label).click();
    await this.drawn();
  }

  async click(name: string): Promise<void> {
    await this.page.getByRole("button", { name, exact: true }).click();
    await this.drawn();
  }

  /** The cells of each row of the table that has this name, or is in the figure that has it. */
  rowsOf(name: string): Promise<string[][]> {
    return this.page
      .getByLabel(name, { exact: true })
      .locator("tbody tr")
      .evaluateAll((rows) => rows.map((row) => [...row.children].map((cell) => cell.textContent)));
  }

  async summarised(): Promise<void> {
    await this.drawn();
    await this.page.locator(".summary:not(.stale) .cards").waitFor();
  }

  /** As a link would. */
  async goTo(hash: string): Promise<void> {
    await this.page.evaluate((text) => (location.hash = text), hash);
    await this.drawn();
  }

  tasks(): Promise<string[]> {
    return this.page.getByLabel("Tasks").locator("li > span:first-of-type").allInnerTexts();
  }

  async filterRanks(ranks: string): Promise<void> {
    await this.page.locator(".rank-filter").fill(ranks);
    await this.press("Enter");
  }

  /** Gives the file. */
  async save(format: "PNG" | "SVG"): Promise<string> {
    const [download] = await Promise.all([this.page.waitForEvent("download"), this.click(`Save ${format}`)]);
    return download.path();
  }

  /** Which share of an image has each of these colours. */
  sharesIn(format: "PNG" | "SVG", file: string, colours: number[][]): Promise<number[]> {
    const address = `data:image/${format === "SVG" ? "svg+xml" : "png"};base64,${readFileSync(file, "base64")}`;
    return this.page.evaluate(
      async ([source, wanted]) => {
        const image = new Image();
        image.src = source;
        await image.decode();
        const context = new OffscreenCanvas(image.width, image.height).getContext("2d");
        context?.drawImage(image, 0, 0);
        const pixels = new Uint32Array(
          context?.getImageData(0, 0, image.width, image.height).data.buffer ?? [],
        );
        const packed = new Uint32Array(Uint8Array.from(wanted.flat()).buffer);
        return [...packed].map((colour) => pixels.filter((pixel) => pixel === colour).length / pixels.length);
      },
      [address, colours] as const,
    );
  }

  async legend(): Promise<Record<string, number[]>> {
    const entries = await this.page
      .locator(".legend i")
      .evaluateAll((swatches) =>
        swatches.map((swatch) => [
          swatch.parentElement?.innerText ?? "",
          getComputedStyle(swatch).backgroundColor,
        ]),
      );
    return Object.fromEntries(
      entries.map(([name, colour]) => [name, [...(colour.match(/\d+/g) ?? []).map(Number), 255]]),
    );
  }

  /**
   * The shares of a timeline that show computing and communicating. It recolours the first red, the second
   * green and all else black, so that the mean of a channel measures them however they are blended.
   */
  async measureShares(run: number): Promise<{ computing: number; communicating: number }> {
    const black = ["other", "waiting", "io", "no-core", "asleep"].map((name) => `--${name}: #000;`).join("");
    await this.page.addStyleTag({
      content: `body { --computing: #f00; --message: #0f0; --collective: #0f0; ${black} }`,
    });
    await this.page.getByRole("button", { name: /Dark|Light/ }).click();
    await this.drawn();
    const pixels = (await this.timeline(run).pixels(".colours")).flat();
    const mean = (channel: number) =>
      pixels.reduce((sum, pixel) => sum + pixel[channel] * pixel[3], 0) / pixels.length / 255 ** 2;
    return { computing: mean(0), communicating: mean(1) };
  }
}

export function writeReport(...traces: string[]): {
  report: string;
  report_bytes: number;
  warnings: string[];
} {
  const output = foresim("report", "--json", "-o", `report-${++reports}.html`, ...traces);
  return JSON.parse(output) as ReturnType<typeof writeReport>;
}

/** Fails if the page meets an error, or asks for anything beyond its own file. */
export async function withReport(
  { report }: { report: string },
  body: (report: ReportPage) => Promise<void>,
  colorScheme: "light" | "dark" = "light",
): Promise<void> {
  await withPage(pathToFileURL(join(folder, report)).href, body, colorScheme);
}

/** The same, for the page of foresim view. */
export async function withServed(
  traces: string[],
  body: (report: ReportPage) => Promise<void>,
): Promise<void> {
  const server = await serve(...traces);
  await withPage(server.address, body, "light").finally(server.stop);
}

/** Once in a report, and once on a served page. */
export async function withBoth(traces: string[], body: (report: ReportPage) => Promise<void>): Promise<void> {
  await withReport(writeReport(...traces), body);
  await withServed(traces, body);
}

async function withPage(
  address: string,
  body: (report: ReportPage) => Promise<void>,
  colorScheme: "light" | "dark",
): Promise<void> {
  const offline = address.startsWith("file:");
  const page = await (
    await openBrowser()
  ).newPage({ offline, colorScheme, viewport: { width: 1110, height: 1000 } });
  const faults: string[] = [];
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("console", (message) => {
    if (message.type() === "error") faults.push(`${message.text()} (${message.location().url})`);
  });
  page.on(
    "request",
    (request) =>
      request
        .url()
        .replace(/^(data|blob):/, address)
        .startsWith(address) || faults.push(`asked for ${request.url()}`),
  );
  try {
    await page.goto(address);
    const opened = new ReportPage(page);
    await opened.drawn();
    await body(opened);
  } finally {
    await page.close();
    assert.deepEqual(faults, []);
  }
}
