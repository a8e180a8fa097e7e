import { execFileSync } from "node:child_process";
import { cpSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it, onTestFinished } from "vitest";
import { followLink, launchBrowser, openPage } from "../support/browser.js";
import { untilReady } from "../support/callers.js";
import { ROOT } from "../support/cli.js";
import { chromiumPath } from "../support/servers/index.js";
import { readerOf } from "./reader.js";

/** A clone in which `npm ci` has run, as it has in this one. `npm link` builds again, which must not disturb other tests. */
function installedClone(folder) {
  const files = execFileSync("git", ["ls-files", "-co", "--exclude-standard"], { cwd: ROOT, encoding: "utf8" });
  for (const file of files.trim().split("\n")) cpSync(join(ROOT, file), join(folder, file));
  symlinkSync(join(ROOT, "node_modules"), join(folder, "node_modules"));
  return folder;
}

it("takes a newcomer through the tutorial, to an approval in the browser", { timeout: 240_000 }, async (context) => {
  await chromiumPath(context);
  const { url, port, home, run, start, blocks } = await readerOf("docs/tutorial.md");
  const [ci, link, init, check, serve, install, runAgent, login, report, ...others] = blocks("sh");
  const [whileWaiting, afterApproval] = blocks("text");
  expect([ci, ...others]).toEqual(["npm ci\n"]);
  const folder = join(home, "first-agent");

  await run(link, installedClone(join(home, "clone")));
  await run(init, folder);
  expect((await run(check, folder)).stdout).toContain("escalate");
  start(`${serve.trim()} --port ${port}`, folder);
  await run(install);
  writeFileSync(join(folder, "agent.mjs"), blocks("js")[0]);
  await untilReady(url);
  const agent = start(runAgent, folder);
  await expect.poll(agent.printed).toContain(whileWaiting.replace("…\n", ""));

  const browser = await launchBrowser();
  onTestFinished(() => browser.close());
  const page = await openPage(browser);
  await followLink(page, (await run(login)).stdout.trim());
  await page.getByRole("link", { name: /Send money/ }).click();
  expect(agent.printed()).not.toContain(afterApproval);
  await page.getByRole("button", { name: "Approve", exact: true }).click();

  expect((await agent.ended).stdout).toContain(afterApproval);
  await expect.poll(async () => (await run(report, folder)).stdout).toMatch(/Proposals +2 .*1 escalated/s);
});
