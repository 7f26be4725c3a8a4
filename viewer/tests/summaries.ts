import assert from "node:assert/strict";
import { describe, it } from "node:test";
import { assertNear, closeBrowserAfterwards, seconds, withReport, writeReport } from "./report_page";
import { imageFilter, pipeline, totalsOf } from "./runs";

describe("the summary", () => {
  closeBrowserAfterwards();

  it("counts only the time and the ranks in view", () =>
    withReport(writeReport(pipeline()), async (report) => {
      const computing = async () => {
        await report.summarised();
        const [[kind, time]] = await report.rowsOf("Time by kind");
        assert.equal(kind, "Computing");
        return seconds(time);
      };
      assertNear(await computing(), 0.02, 1e-4);
      assert.deepEqual(await report.rowsOf("Message sizes"), [
        ["64 KiB to under 128 KiB", "262 kB", "4", ""],
      ]);

      await report.filterRanks("1, 2");
      await report.summarised();
      assert.equal((await report.rowsOf("Message sizes"))[0][2], "2");

      // In the first 6 ms only rank 0 works, so the mean of three is 2 ms.
      await report.page.evaluate(
        (end) => (location.hash = `time=0,${end}`),
        0.006 / totalsOf(pipeline()).runtime_s,
      );
      assertNear(await computing(), 0.002, 1e-5);
      assert.deepEqual(await report.rowsOf("Message sizes"), []);
    }));

  it("draws the platform with what each link carried", () =>
    withReport(writeReport(pipeline()), async (report) => {
      await report.summarised();
      const links = report.page.getByLabel("Platform", { exact: true }).locator("path title");
      await links.first().waitFor({ state: "attached" });
      const loads = (await links.allTextContents()).map(
        (text) => /^(.*): (\d+) kB, busy (\d+)%/.exec(text) ?? [],
      );
      const busy = loads.filter((match) => match.length > 0);
      assert.deepEqual(busy.map(([, name]) => name).sort(), [
        "node0 → switch",
        "node1 → switch",
        "switch → node1",
        "switch → node2",
      ]);
      // Two messages of 65,536 bytes in frames of 1538 for 1448, at 12.5 MB/s. Node 1 both sends and
      // receives, so its links carry 2.9% more in acknowledgements.
      for (const [, name, kilobytes, percent] of busy) {
        assertNear(Number(kilobytes), 131.072 * (1538 / 1448) * (name.includes("node1") ? 1.029 : 1), 1);
        assertNear(Number(percent), (100 * Number(kilobytes)) / 12_500 / totalsOf(pipeline()).runtime_s, 1);
      }
    }));

  it("lists what was read from and written to each file", () =>
    withReport(writeReport(imageFilter().recorded), async (report) => {
      await report.summarised();
      const files = await report.rowsOf("I/O by file");
      const moved = (name: string) => files.find(([file]) => file.endsWith(name))?.slice(2, 4);
      // 1280 × 800 pixels of 3 bytes. The header is read in a block of its own.
      assert.deepEqual(moved("noisy.ppm"), ["3.08 MB", "0 B"]);
      assert.deepEqual(moved("clean.ppm"), ["0 B", "3.07 MB"]);
    }));
});
