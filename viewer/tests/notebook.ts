import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, it } from "node:test";
import { formatTime } from "../src/format";
import { closeBrowserAfterwards, withReport } from "./report_page";
import { build, folder, pipeline, run, totalsOf } from "./runs";

describe("in a notebook", () => {
  closeBrowserAfterwards();

  it("a report from Python shows its runs, and turns its tabs", () => {
    const script = `import foresim; print(foresim.report("${pipeline()}", output="cell.html")._repr_html_())`;
    const cell = run("env", `PYTHONPATH=${build}/lib/python3/dist-packages`, "python3", "-c", script);
    writeFileSync(join(folder, "notebook.html"), `<meta charset="utf-8"><main>${cell}</main>`);
    return withReport({ report: "notebook.html" }, async ({ page }) => {
      const frame = page.frameLocator("iframe");
      assert.equal(
        await frame.locator(".runtime").innerText(),
        formatTime(totalsOf(pipeline()).runtime_s * 1e12),
      );
      await frame.getByRole("button", { name: "Dark" }).click();
      await frame.getByRole("tab", { name: "Analysis" }).click();
      await frame.locator(".dark .findings .prominent").waitFor();
    });
  });
});
