import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { parse, stringify } from "yaml";
import { untilReady } from "../support/callers.js";
import { ESCBUS } from "../support/cli.js";
import { readerOf } from "./reader.js";

it("takes a team from watching to enforcing, a standing approval and a stop", { timeout: 240_000 }, async () => {
  const { url, port, home, run, start, blocks } = await readerOf("docs/guides/rolling-out.md");
  const [serve, work, draft, adopt, cost, tightened, enforced, approve, covered, stop, stopped, resume, ...others] =
    blocks("sh");
  const [firstConfig, clauses] = blocks("yaml");
  const [drafted, afterTightening, afterEnforcing, afterStopping] = blocks("text");
  expect(others).toEqual([]);
  mkdirSync(join(home, "bin"));
  writeFileSync(join(home, "bin/escbus"), `#!/bin/sh\nexec node "${ESCBUS}" "$@"\n`, { mode: 0o755 });
  const configPath = join(home, "escbus.yaml");
  const patiently = { timeout: 60_000, interval: 250 };

  writeFileSync(configPath, firstConfig);
  const bus = start(`exec ${serve.trim()} --port ${port} 2>&1`);
  await untilReady(url);
  await expect.poll(bus.printed).toContain("ONLY WATCHES");
  const reloaded = async (change) => {
    const reloads = () => bus.printed().split("the configuration is reloaded").length;
    const before = reloads();
    const result = await change();
    await expect.poll(reloads, patiently).toBeGreaterThan(before);
    return result;
  };
  const editMandate = (fields) =>
    reloaded(() => {
      const config = parse(readFileSync(configPath, "utf8"));
      Object.assign(config.mandates[0], fields);
      writeFileSync(configPath, stringify(config));
    });
  const stdoutOf = (commands) => async () => (await run(commands)).stdout;

  expect((await run(work)).stderr).toBe("4 permitted\n");
  await expect.poll(stdoutOf("escbus audit export --proposals --as auditor:ada"), patiently).toContain("C7");
  expect((await run(draft)).stdout).toContain(drafted);
  expect((await reloaded(() => run(adopt))).stderr).toContain("ONLY WATCHES");

  const [moreWork, report] = cost.split("\n");
  await run(moreWork);
  await expect.poll(stdoutOf(report), patiently).toMatch(/Questions a day +[\d.]+ +3 in.*ask-refund_order/s);

  await editMandate(parse(clauses));
  expect((await run(tightened)).stderr).toBe(afterTightening);
  await editMandate({ mode: undefined });
  expect((await run(enforced)).stderr).toBe(afterEnforcing);

  await expect.poll(stdoutOf(approve.split("\n")[0]), patiently).toContain("add_note");
  await run(approve);
  const summary = stdoutOf("escbus report --json --as operator:you");
  await expect.poll(async () => JSON.parse(await summary()).totals.approved, patiently).toBe(1);
  expect((await run(covered)).stdout).toContain("standing_approval");

  await run(stop);
  await expect.poll(async () => (await run(stopped)).stderr, patiently).toBe(afterStopping);
  await run(resume);
  await expect.poll(stdoutOf(stopped), patiently).toContain('"permitted"');
});
