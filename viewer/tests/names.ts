import assert from "node:assert/strict";
import { describe, it } from "node:test";
import { closeBrowserAfterwards, withReport, writeReport } from "./report_page";
import { examples, foresim, mpirun, run } from "./runs";

describe("names from a trace", () => {
  closeBrowserAfterwards();

  it("stay text when they look like HTML or are not UTF-8", async () => {
    const label = "<img src=x onerror=alert(1)><!--<script>";
    // A folder "<" with a file "script>…" in it. Only a shell can pass the byte 0xff on.
    const job = `mkdir -p '<' && image=$(printf '</script><b>\\377.pgm') && printf 'P5 1 1 255 x' > "$image" &&
      exec ${mpirun.join(" ")} "$0/image-filter" "$image" out.pgm`;
    foresim("record", "-o", "names.fsim", "--", "sh", "-c", job, examples);
    run("mv", "names.fsim", `${label}.fsim`);

    await withReport(writeReport(`${label}.fsim`), async (report) => {
      const { page } = report;
      assert.equal(await page.locator(".timeline h2").innerText(), label);
      assert.match(await page.locator(".title code").innerText(), /<\/script><b>/);
      const details = page.getByLabel("Selected call");
      await report.press(".");
      for (let step = 0; step < 20 && !(await details.innerText()).includes(".pgm"); step++)
        await report.press(".");
      assert.match(await details.innerText(), /opens .*<\/script><b>\uFFFD\.pgm/);
      assert.equal(await page.locator("img, b").count(), 0);
    });
  });
});
