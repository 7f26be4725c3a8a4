// foresim view in a folder of its own, and its page in Chromium by way of a tunnel with another port.
import assert from "node:assert/strict";
import { once } from "node:events";
import { mkdtempSync } from "node:fs";
import { connect, createServer, type AddressInfo, type Socket } from "node:net";
import { join } from "node:path";
import type { Page } from "playwright-core";
import { openBrowser } from "./report_page";
import { folder, serveIn } from "./runs";

/** Forwards a port as ssh -L does. */
class Tunnel {
  up = true;
  private readonly sockets: Socket[] = [];
  readonly server = createServer((near) => {
    if (!this.up) return void near.destroy();
    const far = connect(this.farPort, "127.0.0.1");
    near.pipe(far).pipe(near);
    for (const socket of [near, far]) {
      this.sockets.push(socket);
      socket.on("error", () => near.destroy());
    }
  });

  constructor(private readonly farPort: number) {}

  cut(): void {
    this.up = false;
    for (const socket of this.sockets) socket.destroy();
  }
}

export interface Served {
  page: Page;
  folder: string;
  tunnel: Tunnel;
}

/** `fill` puts files into the server's folder. Fails if the page meets an error or asks another server. */
export async function withWorkbench(
  fill: (folder: string) => void,
  body: (served: Served) => Promise<void>,
): Promise<void> {
  const home = mkdtempSync(join(folder, "work-"));
  fill(home);
  const server = await serveIn(home);
  const address = new URL(server.address);
  const tunnel = new Tunnel(Number(address.port));
  await once(tunnel.server.listen(0, "127.0.0.1"), "listening");
  address.port = String((tunnel.server.address() as AddressInfo).port);

  const page = await (await openBrowser()).newPage({ viewport: { width: 1200, height: 1000 } });
  page.setDefaultTimeout(45_000);
  const faults: string[] = [];
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("request", (request) => request.url().startsWith(address.href) || faults.push(request.url()));
  try {
    await page.goto(address.href);
    await body({ page, folder: home, tunnel });
    assert.deepEqual(faults, []);
  } finally {
    await page.close();
    tunnel.cut();
    tunnel.server.close();
    await server.stop();
  }
}
