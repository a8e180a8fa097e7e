import { execFile } from "node:child_process";
import { mkdtempSync, readFileSync, realpathSync } from "node:fs";
import { dirname, join } from "node:path";
import { promisify } from "node:util";
import { onTestFinished } from "vitest";
import { ROOT } from "../support/cli.js";
import { freePort } from "../support/servers/index.js";

/** Someone who follows a page of the docs, with an empty home of their own and a free port in place of 7420. */
export async function readerOf(page) {
  const port = await freePort();
  const url = `http://127.0.0.1:${port}`;
  const text = readFileSync(join(ROOT, page), "utf8").replaceAll("7420", port);
  const home = realpathSync(mkdtempSync(join(process.env.TEST_SCRATCH, "reader-")));
  const env = {
    HOME: home,
    PATH: `${home}/bin:${dirname(process.execPath)}:/usr/bin:/bin`,
    ESCBUS_URL: url,
    npm_config_prefix: home,
    npm_config_offline: "true",
  };
  const run = (commands, cwd = home) => promisify(execFile)("/bin/bash", ["-ec", commands], { cwd, env });

  return {
    ...{ url, port, home, run },

    /** The page's code blocks in one language, in order. */
    blocks: (language) =>
      [...text.matchAll(/^```(\w+)\n(.*?)^```/gms)].filter((block) => block[1] === language).map((block) => block[2]),

    /** Starts one command that goes on running. `printed()` gives its output so far. */
    start(command, cwd) {
      const running = run(command, cwd);
      const ended = running.catch((error) => error);
      let printed = "";
      running.child.stdout.on("data", (chunk) => (printed += chunk));
      onTestFinished(() => running.child.kill() && ended);
      return { ended, printed: () => printed };
    },
  };
}
