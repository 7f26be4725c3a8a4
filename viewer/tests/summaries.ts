import assert from "node:assert/strict";
import { describe, it } from "node:test";
import {
  assertNear,
  closeBrowserAfterwards,
  seconds,
  withBoth,
  withReport,
  writeReport,
  type ReportPage,
} from "./report_page";
import { allCallsOf, foresim, imageFilter, pipeline, simulated, totalsOf, written } from "./runs";

async function timesIn(report: ReportPage, table: string, column: number): Promise<Map<string, number>> {
  await report.summarised();
  return new Map((await report.rowsOf(table)).map((row) => [row[0], seconds(row[column])]));
}

async function busiestLinks(report: ReportPage): Promise<string[][]> {
  await report.summarised();
  await report.page.getByLabel("Platform", { exact: true }).waitFor();
  await report.drawn();
  return report.rowsOf("Busiest links");
}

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

  it("splits the time as the command line does, and has a row for computing", async () => {
    for (const trace of [pipeline(), imageFilter().recorded]) {
      const totals = totalsOf(trace);
      await withBoth([trace], async (report) => {
        const kinds = await timesIn(report, "Time by kind", 1);
        for (const [kind, time] of [
          ["Computing", totals.compute_s],
          ["Communicating", totals.communication_s],
          ["Waiting", totals.wait_s],
          ["File I/O", totals.io_s],
        ] as const)
          assertNear(kinds.get(kind) ?? 0, time, time / 199);
        const computing = (await timesIn(report, "Time by function", 2)).get("Computing") ?? 0;
        assertNear(computing, totals.compute_s, totals.compute_s / 100);
      });
    }
  });

  it("shows whom the chosen ranks talk to, and follows a message out of the filter", () => {
    foresim("generate", "halo2d", "--ranks", "144", "--iterations", "2", "-o", "grid.fsim");
    const trace = simulated("grid.fsim", "ethernet-1g");
    const peers = allCallsOf(trace)
      .filter(({ rank }) => rank === 77)
      .flatMap(({ operations }) =>
        operations.flatMap(({ action, peer }) => (action === "send" ? Number(peer) : [])),
      );
    const ranks = [...new Set([77, ...peers])].sort((a, b) => a - b);
    return withBoth([trace], async (report) => {
      const { page } = report;
      await report.filterRanks("77");
      await report.summarised();
      await page.getByLabel("Measure").selectOption("messages");
      await report.drawn();
      const texts = (part: string) =>
        page.getByLabel("Communication matrix").locator(`g[aria-label="${part}"] text`).allTextContents();
      assert.deepEqual(await texts("x-axis tick label"), ranks.map(String));
      assert.deepEqual(await texts("text"), Array<string>(8).fill(String(peers.length / 4)));

      const onward = page
        .getByLabel("Selected call")
        .getByRole("button", { name: /on rank/ })
        .first();
      await report.goTo("ranks=77&call=0,77,1,0");
      const peer = (await onward.innerText()).split(" ").at(-1) ?? "";
      await onward.click();
      await report
        .timeline(0)
        .section.getByRole("button", { name: `rank ${peer}` })
        .waitFor();
      assert.deepEqual(
        new Set((await page.locator(".rank-filter").inputValue()).split(/[,-]/)),
        new Set(["77", peer]),
      );
    });
  });

  it("loads the links by the time and the ranks in view", () => {
    // At 125 MB/s, rank 0 sends to 1 for the first 0.8 s, and rank 2 to 3 from 1 s to 1.4 s.
    const plan = written("phases", { ranks: 4 }, [
      { rank: 0, function: "MPI_Send", peer: 1, bytes: "100MB" },
      { rank: 1, function: "MPI_Recv", peer: 0, bytes: "100MB" },
      { rank: 2, work: "1s", function: "MPI_Send", peer: 3, bytes: "50MB" },
      { rank: 3, function: "MPI_Recv", peer: 2, bytes: "50MB" },
    ]);
    foresim("simulate", plan, "-p", "ideal", "--set", "network.bandwidth=125MB/s", "-o", "phased.fsim");
    const links = (from: number, moved: string, busy: string) => [
      [`node${from} → switch`, moved, busy],
      [`switch → node${from + 1}`, moved, busy],
    ];
    return withBoth(["phased.fsim"], async (report) => {
      assert.deepEqual(await busiestLinks(report), [
        ...links(0, "100 MB", "57%"),
        ...links(2, "50.0 MB", "29%"),
      ]);
      assert.match(
        await report.page.locator(".platform figcaption").innerText(),
        /ideal with network.bandwidth=125MB/,
      );
      await report.goTo(`time=${1.1 / 1.4},${1.3 / 1.4}`);
      assert.deepEqual(await busiestLinks(report), links(2, "25.0 MB", "100%"));
      await report.goTo("ranks=1");
      assert.deepEqual(await busiestLinks(report), links(0, "100 MB", "57%"));
    });
  });

  it("counts the idle nodes of a large cluster without its servers and spare ports", async () => {
    for (const [ranks, used] of [
      [4, 1],
      [144, 3],
    ]) {
      foresim("generate", "halo2d", "--ranks", `${ranks}`, "--iterations", "1", "-o", `few-${ranks}.fsim`);
      await withBoth([simulated(`few-${ranks}.fsim`, "large-fat-tree")], async ({ page }) => {
        const platform = page.getByLabel("Platform", { exact: true });
        await platform.getByText(`has ${used} of the 8,368 nodes; 8,${368 - used} are idle`).waitFor();
        await platform.locator(".node").first().waitFor();
        assert.equal(await platform.locator(".node").count(), used);
      });
    }
  });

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
