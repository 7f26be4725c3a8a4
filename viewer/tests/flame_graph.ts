import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { describe, it } from "node:test";
import { assertNear, closeBrowserAfterwards, seconds, withBoth, type ReportPage } from "./report_page";
import { foresim, lammps, once, written } from "./runs";

/** Both ranks solve for 40 ms, three quarters of it in `smooth`. Then rank 1 writes for 40 ms. */
const sampled = once(() => {
  const frame = (name: string, caller: number) => ({ site: { function: name }, caller });
  const frames = [frame("main", 0), frame("solve", 1), frame("smooth", 2), frame("<b>write</b>", 1)];
  const solving = [
    { frame: 3, count: 3 },
    { frame: 2, count: 1 },
  ];
  const barrier = (rank: number, start_s: number, duration_s: number, profile: number) => ({
    rank,
    function: "MPI_Barrier",
    start_s,
    duration_s,
    profile,
  });
  return written("sampled", { ranks: 2, frames, profiles: [solving, [{ frame: 4 }]] }, [
    barrier(0, 0.04, 0, 1),
    barrier(0, 0.04, 0.04, 0),
    barrier(1, 0.04, 0, 1),
    barrier(1, 0.08, 0, 2),
  ]);
});

/** Each function's time, and its share of the graph's width. */
async function flamesIn(report: ReportPage): Promise<Map<string, { time: number; width: number }>> {
  await report.summarised();
  const boxes = await report.page
    .getByLabel("Flame graph")
    .getByRole("button")
    .evaluateAll((all) =>
      all.map((box) => ({
        title: box.getAttribute("title") ?? "",
        width: box.getBoundingClientRect().width,
      })),
    );
  return new Map(
    boxes.reverse().map(({ title, width }) => {
      const [, name, time] = /^(.*): (.*) a rank/.exec(title) ?? [];
      return [name, { time: seconds(time), width: width / boxes[boxes.length - 1].width }];
    }),
  );
}

describe("the flame graph", () => {
  closeBrowserAfterwards();

  it("has the computing of the time and the ranks in view", () =>
    withBoth([sampled()], async (report) => {
      const times = async () =>
        Object.fromEntries(
          [...(await flamesIn(report))].map(([name, { time }]) => [name, Math.round(1000 * time)]),
        );
      assert.deepEqual(await times(), {
        "All computing": 60,
        main: 60,
        solve: 40,
        smooth: 30,
        "<b>write</b>": 20,
      });
      assertNear((await flamesIn(report)).get("smooth")?.width ?? 0, 0.5, 0.01);

      await report.page.getByLabel("Flame graph").getByRole("button", { name: "solve" }).click();
      await report.drawn();
      assertNear((await flamesIn(report)).get("smooth")?.width ?? 0, 0.75, 0.01);

      await report.goTo("time=0.75,1");
      assert.deepEqual(await times(), { "All computing": 10, main: 10, "<b>write</b>": 10 });
      await report.filterRanks("0");
      await report.summarised();
      assert.equal(await report.page.getByLabel("Flame graph").count(), 0);
    }));

  it("names the function in a stretch of computing", () =>
    withBoth([sampled()], async (report) => {
      const timeline = report.timeline(0);
      const { width, height } = await timeline.box();
      await timeline.picture.hover({ position: { x: width / 4, y: height / 4 } });
      assert.match(await report.page.getByRole("tooltip").innerText(), /computing \(75% in smooth\)/);
      const drawing = readFileSync(await report.save("SVG"), "utf8");
      assert.match(drawing, />mostly smooth</);
      assert.match(drawing, />&lt;b(>|&gt;)write/);
    }));

  it("agrees with analyze on LAMMPS", () => {
    const trace = lammps().simulated;
    const { functions } = JSON.parse(foresim("analyze", trace, "--no-what-if", "--json")) as {
      functions: { function: string; with_callees_s: number }[];
    };
    assert.equal(functions[0].function, "LAMMPS_NS::PairLJCut::compute");
    const loop = functions.find((each) => each.function === "LAMMPS_NS::Verlet::run")?.with_callees_s ?? 0;
    return withBoth([trace], async (report) => {
      assertNear((await flamesIn(report)).get("LAMMPS_NS::Verlet::run")?.time ?? 0, loop, 0.01 * loop);
    });
  });
});
