import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { describe, it } from "node:test";
import { assertNear, closeBrowserAfterwards, withBoth, withReport, writeReport } from "./report_page";
import { pipeline, run } from "./runs";

describe("export", () => {
  closeBrowserAfterwards();

  it("saves the present view as SVG and as PNG, with names as text", () => {
    const label = "a<b> & <script>";
    run("cp", pipeline(), `${label}.fsim`);
    return withReport(writeReport(`${label}.fsim`), async (report) => {
      const { Computing, Waiting } = await report.legend();
      await report.filterRanks("1-2");
      await report.click("Waiting");
      const saved = await report.save("SVG");
      const svg = readFileSync(saved);
      assert.match(svg.toString(), />a&lt;b&gt; &amp; &lt;script&gt;<.*>rank 1<.*>rank 2<.*MPI_Recv/s);
      assert.doesNotMatch(svg.toString(), />rank 0</);
      for (const [type, content] of [
        ["SVG", saved],
        ["PNG", await report.save("PNG")],
      ] as const) {
        const [computing, waiting] = await report.sharesIn(type, content, [Computing, Waiting]);
        assert.ok(computing > 0.05, `${computing} of the ${type} shows computing`);
        assert.equal(waiting, 0);
      }
    });
  });

  it("has the marks that the screen has", () =>
    withBoth([pipeline()], async (report) => {
      await report.goTo("time=0.25,0.75&rank=1&path=1&step=0,2e10");
      const svg = readFileSync(await report.save("SVG"), "utf8");
      for (const words of ["overview", "From rank 1", "Critical path", "drawn up to 20.000 ms"])
        assert.ok(svg.includes(`>${words}<`), words);
      assert.match(svg, /fill="(#fff|#ffffff)">rank 1</);
      const { x } = await report.timeline(0).box();
      const onScreen = ((await report.timeline(0).picture.locator(".future").boundingBox())?.x ?? 0) - x;
      assertNear(Number(/class="playhead" x="([\d.]+)"/.exec(svg)?.[1]), onScreen, 1);
    }));
});
