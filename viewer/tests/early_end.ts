import assert from "node:assert/strict";
import { resolve } from "node:path";
import { describe, it } from "node:test";
import { closeBrowserAfterwards, withBoth, type ReportPage } from "./report_page";
import { foresim, mpirun, once, pipeline, run, simulated, written } from "./runs";

/** Four ranks each wait for the one before, until the job is interrupted. */
const deadlock = once(() => {
  run("mpicc.openmpi", "-g", resolve("../tests/server/programs/stuck.c"), "-o", "stuck");
  const job = `${mpirun.join(" ")} ./stuck ring > said & until [ $(grep -c there said) = 4 ]; do sleep 0.1; done
    sleep 0.5; kill $!; wait; true`;
  foresim("record", "-o", "deadlock.fsim", "--", "sh", "-c", `: > said; ${job}`);
  return "deadlock.fsim";
});

interface LastCall {
  rank: number;
  waiting_for: number[];
}

async function stepToTheEnd(report: ReportPage): Promise<string[]> {
  const events: string[] = [];
  await report.click("Step by step");
  while (!(await report.page.getByLabel("Next event").isDisabled())) {
    const before = await report.page.getByRole("status").innerText();
    await report.press("n");
    await report.page
      .getByRole("status")
      .filter({ hasNotText: before.length > 12 ? before : /s\s*$/ })
      .waitFor();
    events.push(await report.page.getByRole("status").innerText());
  }
  return events;
}

describe("a run that ended early", () => {
  closeBrowserAfterwards();

  it("says so before all figures, in its steps and in its verdict", () => {
    const { last_calls } = JSON.parse(foresim("info", "--json", deadlock())) as { last_calls: LastCall[] };
    const waits = last_calls.map(({ rank, waiting_for: [peer] }) => ({ rank, peer }));
    return withBoth([deadlock(), pipeline()], async (report) => {
      const { page } = report;
      const first = await page.locator("main > *").first().innerText();
      assert.match(first, /^Error\s+deadlock: the run ended early, in a deadlock/);
      for (const { rank, peer } of waits)
        assert.match(first, new RegExp(`rank ${rank}: in MPI_Recv .*stuck.c:\\d+.*for rank ${peer} to send`));
      const [stuck, whole] = await page.locator(".runs tbody .bar div").all();
      assert.equal(await stuck.innerText(), "Ended early");
      const widths = await whole.evaluate((bar) =>
        [bar, ...bar.children].map((each) => each.getBoundingClientRect().width),
      );
      assert.ok(
        widths.slice(1).reduce((a, b) => a + b) > 0.99 * widths[0],
        "the whole run's bar is not shrunk",
      );

      const events = await stepToTheEnd(report);
      assert.equal(events.filter((event) => event.includes("enters MPI_Recv")).length, 4);
      assert.ok(!events.some((event) => event.includes("leaves MPI_Recv")));
      const inVain = waits.map(({ rank, peer }) => `Rank ${rank} waits in vain for rank ${peer} to send`);
      assert.deepEqual(await report.tasks(), inVain);
      await page.getByLabel("Time", { exact: true }).fill("1000");
      await report.drawn();
      assert.deepEqual(await report.tasks(), inVain);

      await page.getByRole("tab", { name: "Analysis" }).click();
      assert.equal(
        await page.locator(".findings .prominent").innerText(),
        "The run ended early, in a deadlock.",
      );
      assert.doesNotMatch(await page.locator(".findings").innerText(), /is slow|would be about/);
    });
  });

  it("does not step into the calls that a simulation never reached", () => {
    const cut = written("cut", { ranks: 2, complete: false }, [
      { rank: 0, function: "MPI_Recv", peer: 1, bytes: 8 },
      { rank: 0, function: "MPI_Barrier" },
      { rank: 1, work: "1ms", function: "MPI_Abort", operations: [] },
    ]);
    return withBoth([simulated(cut, "ideal")], async (report) => {
      await report.goTo("step=0,2e9");
      assert.deepEqual(await report.tasks(), [
        "Rank 0 waits in vain for rank 1 to send",
        "Rank 1 makes no further call",
      ]);
    });
  });
});
