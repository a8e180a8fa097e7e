import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import { Client } from "../chaos/client.js";
import { gather, settle } from "../chaos/evidence.js";
import { check } from "../chaos/laws.js";
import { SECRET, writeConfiguration } from "../chaos/mandate.js";
import { freePort, freshDataFolder } from "../support/servers/index.js";
import { launch, urlAnswers } from "../support/servers/process.js";

/** An errand may have to wait through every restart of a test, on a slow machine. */
const TIMEOUT_MS = 240_000;

/** All six services in one process that a test can kill, with the fault harness's clients and its checker. */
export async function startOneProcess(env = {}) {
  const folder = await freshDataFolder();
  writeConfiguration(join(folder, "escbus.json"));

  const port = await freePort();
  const url = `http://127.0.0.1:${port}`;
  const server = await launch({
    command: process.execPath,
    args: [join(import.meta.dirname, "serve.mjs"), String(port)],
    folder,
    options: { env: { ESCBUS_SECRET: SECRET, ...env } },
    probe: () => urlAnswers(`${url}/readyz`),
  });
  const client = new Client({ gate: [url], authorization: [url], audit: [url], analytics: [url] });
  const harness = { client, timeoutMs: TIMEOUT_MS, seen: { traces: [], steps: [], problems: [] } };
  onTestFinished(() => {
    client.close();
    return server.kill();
  });
  return {
    ...{ server, harness, url, folder },
    /** The process will kill itself at this crash point, after passing it so many times. */
    crashAt(point, passes) {
      writeFileSync(join(folder, "crash-at"), JSON.stringify({ point, passes }));
      process.kill(server.pid, "SIGUSR2");
    },
    async violations() {
      if (!(await settle([url], TIMEOUT_MS))) harness.seen.problems.push("a lag or an outbox never emptied");
      return check(await gather(harness));
    },
  };
}
