import { execFile } from "node:child_process";
import { once } from "node:events";
import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  realpathSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { expect, it, onTestFinished, vi } from "vitest";
import { ESCBUS, ROOT } from "../support/cli.js";
import { startSlack } from "../support/slack-stand-in.js";

async function freePort() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address();
  server.close();
  return port;
}

function isRunning(pid) {
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}

/** A home of its own, in which `escbus` is this build and `claude` is a scripted stand-in. */
function developerMachine(url) {
  const HOME = realpathSync(mkdtempSync(join(tmpdir(), "escbus-developer-")));
  const [bin, project] = [join(HOME, "bin"), join(HOME, "project")];
  for (const folder of [bin, project]) mkdirSync(folder);
  for (const [name, script] of Object.entries({
    escbus: ESCBUS,
    claude: join(import.meta.dirname, "scripted-claude.mjs"),
  })) {
    writeFileSync(join(bin, name), `#!/bin/sh\nexec '${process.execPath}' '${script}' "$@"\n`, { mode: 0o755 });
  }
  const env = { HOME, PATH: `${bin}:/usr/bin:/bin`, ESCBUS_URL: url };
  const run = (commands) => promisify(execFile)("/bin/sh", ["-ec", commands], { cwd: project, env });
  return { HOME, project, run };
}

it("takes one developer through docs/guides/claude-code.md, to an approval from a phone after the model has stopped", async () => {
  const port = await freePort();
  const url = `http://127.0.0.1:${port}`;
  const page = readFileSync(join(ROOT, "docs/guides/claude-code.md"), "utf8").replaceAll("7420", port);
  const blocks = (language) =>
    [...page.matchAll(/^```(\w+)\n(.*?)^```/gms)].filter((it) => it[1] === language).map((it) => it[2]);
  const [setUp, serve, install, work, atTheDesk, undo, ...unrun] = blocks("sh");
  expect(unrun).toEqual([]);

  const slack = await startSlack({ mode: "socket" });
  const { HOME, project, run } = developerMachine(url);
  const inFolder = (name) => join(HOME, ".escbus", name);
  const busRuns = () => existsSync(inFolder("bus.pid")) && isRunning(Number(readFileSync(inFolder("bus.pid"), "utf8")));
  onTestFinished(async () => {
    if (busRuns()) process.kill(Number(readFileSync(inFolder("bus.pid"), "utf8")), "SIGKILL");
    await slack.stop();
    rmSync(HOME, { recursive: true, maxRetries: 5 });
  });

  await run(setUp);
  const tokens = blocks("ini")[0].replace(/^(\w+)=.*/gm, (_, name) => `${name}=${slack.env[name]}`);
  writeFileSync(inFolder("slack.env"), `${tokens}SLACK_API_URL=${slack.env.SLACK_API_URL}\n`);
  const template = readFileSync(inFolder("escbus.yaml"), "utf8");
  writeFileSync(inFolder("escbus.yaml"), template.replace(/^reviewers:.*/ms, blocks("yaml")[0]));
  await run(serve);
  await run(`${install.trim()} --wait 0`);
  expect(readdirSync(project)).toEqual([]);

  const night = run(work);
  onTestFinished(() => night.child.kill());
  let printed = "";
  night.child.stdout.on("data", (text) => (printed += text));
  await expect.poll(() => printed, { timeout: 60_000 }).toContain('"step":"push"');
  const message = await vi.waitUntil(() => slack.connections() > 0 && slack.messages[0], 30_000);
  expect((await run(atTheDesk)).stdout).toMatch(/Bash.*\/sign-in\//s);
  await slack.click("U01ME", message, "Approve");

  expect(
    (await night).stdout
      .trim()
      .split("\n")
      .map((line) => JSON.parse(line)),
  ).toEqual([
    { step: "edit", result: { ran: { file_path: join(project, "fix.js"), content: "" } } },
    { step: "read the secret", result: { blocked: expect.stringContaining("It was denied") } },
    { step: "approve itself", result: { blocked: expect.stringContaining("It was denied") } },
    { step: "push", result: { blocked: expect.stringContaining("It is waiting for a person") } },
    { step: "stop", result: expect.stringMatching(/git push origin fix.*approved by me/) },
    { step: "push again", result: { ran: { command: "git push origin fix", description: "Push, now approved" } } },
    { step: "stop again" },
  ]);

  await run(undo);
  expect(JSON.parse(readFileSync(join(HOME, ".claude/settings.json"), "utf8"))).toEqual({});
  await expect
    .poll(() =>
      fetch(`${url}/healthz`).then(
        () => "up",
        () => "down",
      ),
    )
    .toBe("down");
}, 180_000);
