import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { describe, it } from "node:test";
import { closeBrowserAfterwards, withReport, withServed, writeReport, type ReportPage } from "./report_page";
import { examples, folder, foresim, mpirun, run, simulated } from "./runs";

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

  it("stay text in a region's name, on every tab of both kinds of page", async () => {
    const region = "</script><img src=x onerror=alert(1)>";
    const program = `#include <foresim.h>
      #include <mpi.h>
      int main(void) {
        MPI_Init(0, 0);
        foresim_enter("${region}");
        for (volatile int count = 0; count < 30000000; count++) continue;
        MPI_Barrier(MPI_COMM_WORLD);
        foresim_leave("${region}");
        MPI_Finalize();
      }`;
    writeFileSync(join(folder, "region.c"), program);
    run("mpicc.openmpi", "-I", resolve("../include"), "region.c", "-o", "region");
    foresim("record", "-o", "region.fsim", "--", ...mpirun, "./region");
    const trace = simulated("region.fsim", "ideal");

    const check = async (report: ReportPage) => {
      const { page } = report;
      await report.timeline(0).picture.hover({ position: { x: 200, y: 10 } });
      await page.getByRole("tooltip").getByText(`in region ${region}`).waitFor();
      await report.summarised();
      assert.ok((await report.rowsOf("Time by function")).some(([name]) => name === region));
      assert.equal(await page.locator("img").count(), 0);
      await page.getByRole("tab", { name: "Analysis" }).click();
      await page.locator(".analysis").getByText(region).first().waitFor();
      assert.equal(await page.locator("img").count(), 0);
    };
    await withReport(writeReport(trace), check);
    await withServed([trace], check);
  });
});
