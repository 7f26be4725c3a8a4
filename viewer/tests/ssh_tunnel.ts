// A real ssh -L, through an sshd of its own on loopback. Its keys are thrown away, and open only one port.
import { spawn, type ChildProcess } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, readFileSync, writeFileSync } from "node:fs";
import { connect, createServer, type AddressInfo } from "node:net";
import { userInfo } from "node:os";
import { join } from "node:path";
import { setTimeout as pause } from "node:timers/promises";
import { folder, run } from "./runs";

const loopback = "127.0.0.1";

async function freePort(): Promise<number> {
  const server = createServer().listen(0, loopback);
  await once(server, "listening");
  const { port } = server.address() as AddressInfo;
  await once(server.close(), "close");
  return port;
}

async function listening(port: number, program: ChildProcess): Promise<void> {
  for (let tries = 0; tries < 300 && program.exitCode === null; tries++) {
    const socket = connect(port, loopback);
    const reached = await once(socket, "connect").then(
      () => true,
      () => false,
    );
    socket.destroy();
    if (reached) return;
    await pause(100);
  }
  throw new Error(`${program.spawnfile} does not listen on port ${port}`);
}

async function end(program: ChildProcess | undefined): Promise<void> {
  if (program?.exitCode === null && program.kill()) await once(program, "exit");
}

export class SshTunnel {
  port = 0;
  private readonly keys = mkdtempSync(join(folder, "ssh-"));
  private sshdPort = 0;
  private sshd?: ChildProcess;
  private ssh?: ChildProcess;

  constructor(private readonly farPort: number) {}

  /** Also after a cut, and then on the same port. */
  async open(): Promise<void> {
    if (!this.sshd) await this.startServer();
    this.port ||= await freePort();
    const options = [
      ...["BatchMode=yes", "IdentitiesOnly=yes", "IdentityAgent=none", "ExitOnForwardFailure=yes"],
      `UserKnownHostsFile=${join(this.keys, "known_hosts")}`,
    ].flatMap((option) => ["-o", option]);
    const words = [
      "-F",
      "none",
      ...options,
      "-i",
      join(this.keys, "user"),
      "-p",
      `${this.sshdPort}`,
      "-q",
      "-N",
    ];
    const forward = `${loopback}:${this.port}:${loopback}:${this.farPort}`;
    this.ssh = spawn("ssh", [...words, "-L", forward, `${userInfo().username}@${loopback}`], {
      stdio: "inherit",
    });
    await listening(this.port, this.ssh);
  }

  cut(): Promise<void> {
    return end(this.ssh);
  }

  async close(): Promise<void> {
    await this.cut();
    await end(this.sshd);
  }

  private async startServer(): Promise<void> {
    const [host, user] = ["host", "user"].map((name) => join(this.keys, name));
    for (const key of [host, user]) run("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", key);
    this.sshdPort = await freePort();
    writeFileSync(
      join(this.keys, "known_hosts"),
      `[${loopback}]:${this.sshdPort} ${readFileSync(`${host}.pub`, "utf8")}`,
    );
    // Only root's sshd needs this folder, which the system's service would have made.
    if (userInfo().uid === 0) mkdirSync("/run/sshd", { recursive: true, mode: 0o755 });
    const options = [
      ...[`ListenAddress=${loopback}:${this.sshdPort}`, `HostKey=${host}`, `AuthorizedKeysFile=${user}.pub`],
      ...["AuthenticationMethods=publickey", "StrictModes=no", "PidFile=none", "LogLevel=FATAL"],
      ...["MaxSessions=0", "AllowTcpForwarding=local", `PermitOpen=${loopback}:${this.farPort}`],
    ].flatMap((option) => ["-o", option]);
    this.sshd = spawn("/usr/sbin/sshd", ["-D", "-e", "-f", "/dev/null", ...options], { stdio: "inherit" });
    await listening(this.sshdPort, this.sshd);
  }
}
