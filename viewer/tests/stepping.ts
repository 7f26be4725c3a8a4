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
import { allCallsOf, callsOf, foresim, pipeline, simulated, totalsOf, written } from "./runs";

async function status({ page }: ReportPage): Promise<{ time: number; event: string }> {
  const [number, unit, ...event] = (await page.getByRole("status").innerText()).split(" ");
  return { time: seconds(`${number} ${unit}`), event: event.join(" ") };
}

describe("step by step", () => {
  closeBrowserAfterwards();

  it("meets every event in order of time, and goes back the same way", () =>
    withReport(writeReport(pipeline()), async (report) => {
      const events = allCallsOf(pipeline())
        .flatMap(({ rank, function: name, start_s, duration_s }) => [
          { rank, time: start_s, event: `Rank ${rank} enters ${name}` },
          { rank, time: start_s + duration_s, event: `Rank ${rank} leaves ${name}` },
        ])
        .sort((a, b) => Math.round(1e11 * (a.time - b.time)) || a.rank - b.rank);
      await report.click("Step by step");
      const before: string[][] = [];
      for (const { time, event } of events) {
        before.push(await report.tasks());
        await report.press("n");
        assert.equal((await status(report)).event, event);
        assertNear((await status(report)).time, time, 1e-6);
      }
      assert.ok(await report.page.getByLabel("Next event").isDisabled());
      assert.deepEqual(
        await report.tasks(),
        [0, 1, 2].map((rank) => `Rank ${rank} has finished`),
      );
      for (const expected of before.reverse()) {
        await report.press("p");
        assert.deepEqual(await report.tasks(), expected);
      }
    }));

  it("says whom each rank waits for, and draws the run only so far", () =>
    withReport(writeReport(pipeline()), async (report) => {
      const [send] = callsOf(pipeline(), 0, "MPI_Send");
      const timeline = report.timeline(0);
      await report.click("Step by step");
      const { x, width } = await timeline.box();
      const halfway = (width * send.start_s) / totalsOf(pipeline()).runtime_s / 2;
      await timeline.section.locator(".axis").click({ position: { x: halfway, y: 5 } });
      await report.drawn();
      assert.deepEqual(await report.tasks(), [
        "Rank 0 computes",
        "Rank 1 waits for rank 0 to send",
        "Rank 2 waits for rank 1 to send",
      ]);
      assertNear((await timeline.picture.locator(".future").boundingBox())?.x ?? 0, x + halfway, 1.5);
    }));

  it("names only the partners that an MPI_Waitall still waits for, however many it has", () => {
    // Rank r turns up after r ms, but for the last two, which take 600 ms to send and 900 ms to receive.
    const peers = Array.from({ length: 80 }, (_, at) => at + 1);
    const trace = written("late", { ranks: 81 }, [
      ...peers.map((peer) => ({
        rank: 0,
        function: peer === 79 ? "MPI_Irecv" : "MPI_Isend",
        peer,
        bytes: "100kB",
      })),
      { rank: 0, function: "MPI_Waitall" },
      ...peers.flatMap((rank) => {
        const call = { rank, work: `${{ 79: 600, 80: 900 }[rank] ?? rank}ms`, peer: 0, bytes: "100kB" };
        if (rank !== 80) return [{ ...call, function: rank === 79 ? "MPI_Send" : "MPI_Recv" }];
        return [
          { ...call, function: "MPI_Irecv" },
          { rank, work: "300ms", function: "MPI_Waitall" },
        ];
      }),
    ]);
    return withBoth([simulated(trace, "ethernet-1g")], async (report) => {
      for (const [milliseconds, awaited] of [
        [76.5, "rank 79 to send, and ranks 77, 78 and 80 to receive"],
        [500, "rank 79 to send, and rank 80 to receive"],
        [800, "rank 80 to receive"],
      ] as const) {
        await report.goTo(`step=0,${milliseconds * 1e9}`);
        await report.drawn();
        assert.equal((await report.tasks())[0], `Rank 0 waits for ${awaited}`);
      }
    });
  });

  it("enters an OTF2 region once, and then leaves it", () => {
    const trace = written("regions", { ranks: 1 }, [
      { rank: 0, work: "1ms", function: "solve", kind: "region", operations: [{ action: "enter" }] },
      { rank: 0, work: "2ms", function: "solve", kind: "region", operations: [{ action: "leave" }] },
      { rank: 0, work: "1ms", function: "MPI_Finalize" },
    ]);
    foresim("convert", simulated(trace, "ideal"), "regions.otf2");
    return withBoth(["regions.otf2"], async (report) => {
      const { page } = report;
      const step = async (key: string, event: string, milliseconds: number) => {
        await report.press(key);
        await page.getByRole("status").filter({ hasText: event }).waitFor();
        assertNear((await status(report)).time, milliseconds / 1000, 1e-6);
      };
      await report.click("Step by step");
      await step("n", "Rank 0 enters region solve", 1);
      assert.match(await page.getByLabel("Tasks").innerText(), /in solve; next: leaves solve/);
      await step("n", "Rank 0 leaves region solve", 3);
      await step("p", "Rank 0 is about to leave region solve", 1);
    });
  });

  it("plays until paused", () =>
    withReport(writeReport(pipeline()), async (report) => {
      await report.click("Step by step");
      await report.page.getByLabel("Speed").selectOption("2");
      await report.click("Play");
      await report.page.getByText("Rank 1 computes").waitFor();
      await report.click("Pause");
      const paused = await status(report);
      assert.ok(paused.time > callsOf(pipeline(), 0, "MPI_Send")[0].start_s);
      await report.page.waitForTimeout(100);
      assert.deepEqual(await status(report), paused);
    }));
});
