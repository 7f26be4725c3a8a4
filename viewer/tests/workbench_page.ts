// foresim view in a folder of its own, and its page in Chromium by way of an SSH tunnel with another port.
import assert from "node:assert/strict";
import { mkdtempSync } from "node:fs";
import { join } from "node:path";
import type { Page } from "playwright-core";
import { openBrowser } from "./report_page";
import { folder, serveIn } from "./runs";
import { SshTunnel } from "./ssh_tunnel";

export interface Served {
  page: Page;
  folder: string;
  tunnel: SshTunnel;
  /** With nothing of the first one's. */
  openTab: () => Promise<Page>;
}

/** Fails if a page meets an error or asks another server. */
export async function withViewIn(
  home: string,
  traces: string[],
  body: (served: Served) => Promise<void>,
): Promise<void> {
  const server = await serveIn(home, ...traces);
  const address = new URL(server.address);
  const tunnel = new SshTunnel(Number(address.port));
  const pages: Page[] = [];
  const faults: string[] = [];
  const openTab = async () => {
    const page = await (await openBrowser()).newPage({ viewport: { width: 1200, height: 1000 } });
    pages.push(page);
    page.setDefaultTimeout(45_000);
    page.on("pageerror", (error) => faults.push(error.message));
    page.on("request", (request) => request.url().startsWith(address.href) || faults.push(request.url()));
    await page.goto(address.href);
    return page;
  };
  try {
    await tunnel.open();
    address.port = String(tunnel.port);
    await body({ page: await openTab(), folder: home, tunnel, openTab });
    assert.deepEqual(faults, []);
  } finally {
    for (const page of pages) await page.close();
    await tunnel.close();
    await server.stop();
  }
}

/** `fill` puts files into the server's folder, which is returned. */
export async function withWorkbench(
  fill: (folder: string) => void,
  body: (served: Served) => Promise<void>,
): Promise<string> {
  const home = mkdtempSync(join(folder, "work-"));
  fill(home);
  await withViewIn(home, [], body);
  return home;
}
