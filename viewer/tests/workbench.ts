import assert from "node:assert/strict";
import { cpSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, it } from "node:test";
import type { Locator, Page } from "playwright-core";
import { formatTime } from "../src/format";
import { closeBrowserAfterwards } from "./report_page";
import { examples, foresim, run, totalsOf } from "./runs";
import { withWorkbench } from "./workbench_page";

const ring = "../tests/server/programs/ring.c";

function stage(page: Page, name: string): Locator {
  return page.getByRole("region", { name, exact: true });
}

function press(within: Page | Locator, name: string): Promise<void> {
  return within.getByRole("button", { name, exact: true }).click();
}

function reach(within: Locator, state: string): Promise<void> {
  return within.getByRole("status").filter({ hasText: state }).waitFor();
}

describe("the workbench", () => {
  closeBrowserAfterwards();

  it("leads from source files to a comparison", async () => {
    const fill = (folder: string) => {
      cpSync("../examples/image-filter", join(folder, "src"), { recursive: true });
      run(join(examples, "draw-image"), join(folder, "noisy image.ppm"));
    };
    await withWorkbench(fill, async ({ page, folder }) => {
      await press(page, "src/");
      for (const name of ["filter.c", "image.c"]) await page.getByRole("checkbox", { name }).check();
      await press(page, "Compile");
      await reach(stage(page, "Program"), "Done");
      assert.equal(
        await stage(page, "Program").locator("code").innerText(),
        "mpicc -O2 -g src/filter.c src/image.c -o foresim-workbench/filter -lm",
      );

      await page.getByLabel("Processes").fill("3");
      // Typed, since the timeline's shortcuts are letters too.
      await page.getByLabel("Arguments").pressSequentially("'noisy image.ppm' swept.ppm 3");
      await press(page, "Run");
      await reach(stage(page, "Run"), "Done");
      assert.equal(readFileSync(join(folder, "swept.ppm"), "latin1").slice(0, 2), "P6");

      const ethernet = page.locator(".platform").first();
      await press(ethernet, "Edit");
      await ethernet.getByLabel("Bandwidth").fill("50Mbit/s");
      await press(page, "Simulate");
      await reach(page.locator(".platform").last(), "Done");
      const recorded = join(folder, "foresim-workbench", "filter-np3.fsim");
      const slow = ["simulate", recorded, "-p", "ethernet-1g", "--set", "network.bandwidth=50Mbit/s"];
      foresim(...slow, "-o", "by-hand.fsim");
      const row = stage(page, "Look").getByRole("row").filter({ hasText: "50Mbit" });
      assert.equal(
        await row.locator("strong").innerText(),
        formatTime(totalsOf("by-hand.fsim").runtime_s * 1e12),
      );

      await press(page, "Compare the timelines");
      await page.locator(".timeline").nth(2).waitFor();
      assert.deepEqual(await page.locator(".timeline h2").allInnerTexts(), [
        "filter-np3",
        "filter-np3-on-ethernet-1g-bandwidth-50Mbit-s",
        "filter-np3-on-infiniband-hdr",
      ]);
    });
  });

  it("compiles Fortran with the flags that it offers", async () => {
    const fill = (folder: string) => writeFileSync(join(folder, "empty.f90"), "program empty\nend program\n");
    await withWorkbench(fill, async ({ page }) => {
      await page.getByRole("checkbox", { name: "empty.f90" }).check();
      await press(page, "Compile");
      await reach(stage(page, "Program"), "Done");
    });
  });

  it("explains a failure, keeps names as text, and does all steps after the mend", async () => {
    const name = "<img src=x onerror=alert(1)>.c";
    const fill = (folder: string) => writeFileSync(join(folder, name), "\n#error <b>bold</b>\n");
    await withWorkbench(fill, async ({ page, folder }) => {
      await page.getByRole("checkbox", { name }).check();
      await press(page, "Do all steps");
      await reach(stage(page, "Program"), "Failed");
      assert.equal(
        await page.getByRole("alert").innerText(),
        `The first error is in ${name}, line 2: #error <b>bold</b>`,
      );
      assert.equal(await page.locator(".workbench :is(img, b)").count(), 0);
      assert.ok(await page.getByRole("button", { name: "Run", exact: true }).isDisabled());

      cpSync(ring, join(folder, name));
      await press(page, "Do all steps");
      await stage(page, "Look").getByRole("checkbox", { name: "infiniband-hdr" }).waitFor();
      assert.match(await stage(page, "Run").getByRole("log").innerText(), /ring of 4/);
    });
  });

  it("shows a stuck run's output through a broken tunnel and a reload, and cancels it", async () => {
    const fill = (folder: string) =>
      void run("mpicc", join(process.cwd(), ring), "-o", join(folder, "ring"), "-lm");
    await withWorkbench(fill, async ({ page, tunnel }) => {
      const output = stage(page, "Run")
        .getByRole("log")
        .filter({ hasText: /hangs[^]*hangs/ });
      await page.getByRole("checkbox", { name: "ring" }).check();
      await page.getByLabel("Processes").fill("2");
      await page.getByLabel("Arguments").fill("hang");
      await press(page, "Do all steps");
      await output.waitFor();

      tunnel.cut();
      await page.getByText("The server does not answer").waitFor();
      tunnel.up = true;
      await page.getByText("The server does not answer").waitFor({ state: "detached" });
      await page.reload();
      await output.waitFor();

      await press(page, "Cancel");
      await reach(stage(page, "Run"), "Cancelled");
      await stage(page, "Look").getByRole("checkbox", { name: "ring-np2" }).waitFor();
      assert.equal(await stage(page, "Simulate").getByRole("status").count(), 0);
    });
  });

  it("checks a platform as it is edited, saves it, and simulates a trace from before", async () => {
    const fill = (folder: string) => {
      foresim("generate", "halo2d", "--ranks", "16", "-o", join(folder, "halo.fsim"));
      writeFileSync(join(folder, "lab.toml"), '[network]\nbandwidth = "1GB/s"\n');
    };
    await withWorkbench(fill, async ({ page, folder }) => {
      await page.getByRole("checkbox", { name: "halo.fsim" }).check();
      await press(page.locator(".platform").first(), "Remove");
      await press(page, "Add a platform file");
      await page.getByRole("checkbox", { name: "lab.toml" }).click();
      const lab = page.locator(".platform").last();
      await press(lab, "Edit");
      await lab.getByLabel("Latency").fill("5");
      await lab.getByRole("alert").filter({ hasText: "5 has no unit" }).waitFor();
      await lab.getByLabel("Latency").fill("5us");
      assert.equal(await lab.getByLabel("Bandwidth").inputValue(), "1GB/s");
      await lab.getByLabel("Topology").selectOption("torus");
      await lab.getByLabel("Shape").fill("2x8");
      await lab.getByText("torus of 2x8").waitFor();
      await lab.getByLabel("Name").fill("my torus");
      await press(lab, "Save as a file");
      await lab.getByText("Saved as").waitFor();
      assert.match(readFileSync(join(folder, "foresim-workbench", "my-torus.toml"), "utf8"), /dims = "2x8"/);

      await press(page, "Simulate");
      await stage(page, "Look").getByRole("checkbox", { name: "halo-on-my-torus" }).waitFor();
      // Unticked in the timeline, the second run must not hide the one that later takes its place.
      await press(page, "Compare the timelines");
      await page.getByRole("checkbox", { name: "infiniband-hdr" }).uncheck();
      await page.getByRole("tab", { name: "Workbench" }).click();
      await stage(page, "Look").getByRole("checkbox", { name: "infiniband-hdr" }).click();
      await stage(page, "Look").getByRole("checkbox", { checked: false }).waitFor();
      await press(page, "Compare the timelines");
      await page.locator(".timeline h2", { hasText: "my-torus" }).waitFor();
      assert.equal(await page.locator(".timeline h2", { hasText: "infiniband" }).count(), 0);
    });
  });
});
