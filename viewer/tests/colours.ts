import assert from "node:assert/strict";
import { describe, it } from "node:test";
import type { Page } from "playwright-core";
import { writeSample } from "./findings_sample";
import { closeBrowserAfterwards, withReport, writeReport } from "./report_page";
import { imageFilter } from "./runs";

/** From sRGB to Oklab, in which distance is how different two colours look. About 0.02 is just visible. */
function oklab(rgb: number[]): number[] {
  const mix = (matrix: number[][], vector: number[]) =>
    matrix.map((row) => row.reduce((sum, weight, at) => sum + weight * vector[at], 0));
  const linear = rgb.map((byte) => (byte <= 10 ? byte / 255 / 12.92 : ((byte / 255 + 0.055) / 1.055) ** 2.4));
  const toCones = [
    [0.4122, 0.5363, 0.0514],
    [0.2119, 0.6807, 0.1074],
    [0.0883, 0.2817, 0.63],
  ];
  const toLab = [
    [0.2105, 0.7936, -0.0041],
    [1.978, -2.4286, 0.4506],
    [0.0259, 0.7828, -0.8087],
  ];
  return mix(toLab, mix(toCones, linear).map(Math.cbrt));
}

/** From a screenshot, since only that shows Chromium's imitation of colour blindness. */
async function swatchesOnScreen(page: Page, swatches: string): Promise<{ name: string; colour: number[] }[]> {
  const screenshot = (await page.screenshot()).toString("base64");
  return page.evaluate(
    async ([base64, selector]) => {
      const image = new Image();
      image.src = `data:image/png;base64,${base64}`;
      await image.decode();
      const context = new OffscreenCanvas(image.width, image.height).getContext("2d");
      context?.drawImage(image, 0, 0);
      return [...document.querySelectorAll(selector)].map((swatch) => {
        const { x, y } = swatch.getBoundingClientRect();
        const colour = [...(context?.getImageData(x + 6, y + 6, 1, 1).data ?? [])];
        return { name: swatch.parentElement?.innerText ?? "", colour };
      });
    },
    [screenshot, swatches],
  );
}

async function assertToldApart(page: Page, selector: string): Promise<void> {
  const session = await page.context().newCDPSession(page);
  const alike: string[] = [];
  const seen = new Set<string>();
  for (const type of ["none", "protanopia", "deuteranopia", "tritanopia"] as const) {
    await session.send("Emulation.setEmulatedVisionDeficiency", { type });
    const swatches = await swatchesOnScreen(page, selector);
    seen.add(JSON.stringify(swatches));
    for (const [at, a] of swatches.entries()) {
      for (const b of swatches.slice(0, at)) {
        const distance = Math.hypot(...oklab(a.colour).map((part, axis) => part - oklab(b.colour)[axis]));
        if (distance < 0.08) alike.push(`${type}: ${a.name}, ${b.name}: ${distance.toFixed(3)}`);
      }
    }
  }
  assert.equal(seen.size, 4);
  assert.deepEqual(alike, []);
}

describe("with each kind of colour blindness", () => {
  closeBrowserAfterwards();

  for (const theme of ["light", "dark"] as const) {
    it(`the legend's colours are told apart in the ${theme} theme`, () =>
      withReport(
        writeReport(imageFilter().slow),
        async (report) => {
          const { Computing } = await report.legend();
          assert.equal(Computing[1] < 128, theme === "dark");
          await report.timeline(0).stretch(1, Computing);
          await assertToldApart(report.page, ".legend i");
        },
        theme,
      ));

    it(`a chart's colours are told apart in the ${theme} theme`, () =>
      withReport(writeSample(), ({ page }) => assertToldApart(page, ".barChart .key i"), theme));
  }
});
