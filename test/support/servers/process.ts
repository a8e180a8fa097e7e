import { type ChildProcess, type SpawnOptions, spawn } from "node:child_process";
import { randomInt } from "node:crypto";
import { once } from "node:events";
import { closeSync, openSync, readFileSync } from "node:fs";
import { mkdtemp, rm } from "node:fs/promises";
import { connect, createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

const START_LIMIT_MS = 110_000;
const handedOut = new Set<number>();
const running = new Map<ChildProcess, NodeJS.Signals>();

process.on("exit", () => {
  for (const [child, signal] of running) child.kill(signal);
});

/** Below the range that the system gives to outgoing connections, one of which could take it while its server is down. */
export async function freePort(): Promise<number> {
  for (;;) {
    const port = randomInt(20_000, 32_000);
    if (handedOut.has(port)) continue;
    handedOut.add(port);
    const server = createServer().listen(port, "127.0.0.1");
    try {
      await once(server, "listening");
    } catch {
      continue;
    }
    await once(server.close(), "close");
    return port;
  }
}

export async function portAnswers(port: number): Promise<void> {
  const socket = connect(port, "127.0.0.1");
  await once(socket, "connect").finally(() => socket.destroy());
}

export async function urlAnswers(url: string): Promise<void> {
  const response = await fetch(url, { signal: AbortSignal.timeout(5_000) });
  await response.arrayBuffer();
  if (!response.ok) throw new Error(`${url} answered ${response.status}`);
}

export function scratchFolder(name: string): Promise<string> {
  return mkdtemp(join(tmpdir(), `escbus-${name}-`));
}

export function removeFolder(folder: string): Promise<void> {
  return rm(folder, { recursive: true, force: true, maxRetries: 5 });
}

export interface ServerProcess {
  readonly pid: number;
  readonly running: boolean;
  /** Resolves once it has exited. By default it gets no chance to tidy up. */
  kill(signal?: NodeJS.Signals): Promise<void>;
  /** Kills it if it runs, starts it on the same ports and data, and resolves once it answers. */
  restart(): Promise<void>;
}

interface Launch {
  command: string;
  args: string[];
  /** Its working folder, which also takes its log. */
  folder: string;
  /** Rejects until the server can be used. */
  probe(): Promise<unknown>;
  /** The signal that ends it and its children at once. */
  killSignal?: NodeJS.Signals;
  options?: SpawnOptions;
}

export async function launch({ command, args, folder, probe, options, ...rest }: Launch): Promise<ServerProcess> {
  const { killSignal = "SIGKILL" } = rest;
  const logFile = join(folder, "server.log");
  let child: ChildProcess;

  async function kill(signal = killSignal): Promise<void> {
    if (!running.has(child)) return;
    const exited = once(child, "exit");
    child.kill(signal);
    child.kill("SIGCONT");
    await exited;
  }

  async function start(): Promise<void> {
    const log = openSync(logFile, "a");
    const started = spawn(command, args, { cwd: folder, stdio: ["ignore", log, log], ...options });
    child = started;
    closeSync(log);
    await once(started, "spawn");
    running.set(started, killSignal);
    started.once("exit", () => running.delete(started));
    const deadline = Date.now() + START_LIMIT_MS;
    for (;;) {
      try {
        await probe();
        return;
      } catch (cause) {
        if (running.has(started) && Date.now() < deadline) await sleep(100);
        else {
          await kill();
          throw new Error(`${command} did not start:\n${readFileSync(logFile, "utf8").slice(-3000)}`, { cause });
        }
      }
    }
  }

  await start();
  return {
    get pid() {
      return child.pid as number;
    },
    get running() {
      return running.has(child);
    },
    kill,
    restart: () => kill().then(start),
  };
}
