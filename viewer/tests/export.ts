import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { describe, it } from "node:test";
import { closeBrowserAfterwards, withReport, writeReport, type ReportPage } from "./report_page";
import { pipeline, run } from "./runs";

async function save(report: ReportPage, format: "PNG" | "SVG"): Promise<Buffer> {
  const [download] = await Promise.all([
    report.page.waitForEvent("download"),
    report.click(`Save ${format}`),
  ]);
  return readFileSync(await download.path());
}

/** Which share of an image has each of these colours. */
function sharesIn(
  { page }: ReportPage,
  type: string,
  content: Buffer,
  colours: number[][],
): Promise<number[]> {
  const address = `data:${type};base64,${content.toString("base64")}`;
  return page.evaluate(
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

describe("export", () => {
  closeBrowserAfterwards();

  it("saves the present view as SVG and as PNG, with names as text", () => {
    const label = "a<b> & <script>";
    run("cp", pipeline(), `${label}.fsim`);
    return withReport(writeReport(`${label}.fsim`), async (report) => {
      const { Computing, Waiting } = await report.legend();
      await report.filterRanks("1-2");
      await report.click("Waiting");
      const svg = await save(report, "SVG");
      assert.match(svg.toString(), />a&lt;b&gt; &amp; &lt;script&gt;<.*>rank 1<.*>rank 2<.*MPI_Recv/s);
      assert.doesNotMatch(svg.toString(), />rank 0</);
      for (const [type, content] of [
        ["image/svg+xml", svg],
        ["image/png", await save(report, "PNG")],
      ] as const) {
        const [computing, waiting] = await sharesIn(report, type, content, [Computing, Waiting]);
        assert.ok(computing > 0.05, `${computing} of the ${type} shows computing`);
        assert.equal(waiting, 0);
      }
    });
  });
});
