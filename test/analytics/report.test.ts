import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { Grouping } from "../../schemas/routes/analytics.js";
import { escbus } from "../support/cli.js";
import { deliver, read, sharedBus, startAnalytics } from "./delivery.js";
import { generatedHistory, shuffled } from "./generated.js";
import { call, eventsOf, pay, runEvent } from "./history.js";

describe("escbus report", () => {
  const at = Date.now() - 3_600_000;
  const history = [
    ...Array.from({ length: 20 }, () => ({ at, action: pay("12.5"), ending: "approved", afterMs: 2000 })),
    { at, action: pay("1234.5", "stranger"), ending: "rejected" },
    { at, action: call("=cmd|' /C calc'!A0") },
    { at, action: call("a;=1+1\u202e") },
    { at, action: call("look"), says: { run: "r" } },
  ].flatMap(eventsOf);
  const finished = runEvent("unit-finished", "bot", at, {
    run: "r",
    unit: "u\u202e",
    worker: "big",
    routing_tier: "local",
  });
  const bus = sharedBus({}, () => deliver(bus, [...history, finished]));
  const report = (...args) =>
    escbus(["report", ...args], { env: { ESCBUS_URL: bus.url, ESCBUS_KEY: bus.key("auditor:ada") } });

  it("prints the figures, a warning and a draft", async () => {
    const { code, stdout } = await report();
    expect(code).toBe(0);
    expect(stdout).toMatch(/Sent to a person +87\.5% +21 escalated, 0 pending/);
    expect(stdout).toMatch(/Amounts rejected +1,234\.50 EUR/);
    expect(stdout).toContain("The route finance approved 20 of 21 within 10 s.");
    expect(stdout).toContain('above the clause "payments", this would have saved 20 of the last 21 decided questions');
  });

  it("prints as JSON what the API gives", async () => {
    const { stdout } = await report("--all", "--by", "tool", "--json");
    expect(JSON.parse(stdout)).toEqual(await read(bus, "summary", { by: "tool" }));
  });

  it("shows which clause makes one agent ask", async () => {
    const [overview, grouped] = await Promise.all([
      report("--agent", "bot"),
      report("--agent", "bot", "--by", "clause"),
    ]);
    expect(overview.stdout).toMatch(/Most escalations by clause\n.*\n +payments +21 +21 +100%/);
    expect(grouped.stdout).toMatch(/payments +21 +0 +21/);
  });

  it("writes CSV in which no cell is a formula", async () => {
    const lines = (await report("--by", "tool", "--csv")).stdout.trimEnd().split("\n");
    expect(lines.map((line) => line.split(",").slice(0, 2))).toEqual([
      ["tool", "proposals"],
      ["pay", "21"],
      [`"'=cmd|' /C calc'!A0"`, "1"],
      ['"a;=1+1\\u202e"', "1"],
      ["look", "1"],
    ]);
    expect(lines[1]).toMatch(/,1484\.5,1234\.5,0$/);
  });

  it("shows a run, with invisible characters as escapes", async () => {
    expect((await report("run", "bot", "r")).stdout).toMatch(/nobody was asked[\s\S]*u\\u202e +local +big +0/);
  });

  it("says that an empty period is empty, and refuses a time that it can't read", async () => {
    expect((await report("--until", "2020-01-01")).stdout).toMatch(/^Before 2020-01-01 00:00 UTC\n {2}No proposals/);
    expect(await report("--since", "last week")).toMatchObject({
      code: 2,
      stderr: expect.stringContaining("such as 7d"),
    });
  });
});

describe("escbus report rebuild", () => {
  const { events } = generatedHistory(11, 80);
  const everything = (bus) =>
    Promise.all([read(bus, "overview"), ...Grouping.options.map((by) => read(bus, "summary", { by }))]);
  const exported = { text: "" };
  const source = sharedBus({ services: ["analytics", "audit"] }, async () => {
    await deliver(source, shuffled(events, 1));
    const headers = { authorization: `Bearer ${source.key("auditor:ada")}` };
    const download = async () => {
      exported.text = await (await fetch(`${source.url}/v1/audit/export`, { headers })).text();
      return events.every(({ id }) => exported.text.includes(`"${id}"`));
    };
    await expect.poll(download).toBe(true);
  });

  async function busWith(test, counted) {
    const bus = await startAnalytics();
    test.onTestFinished(() => bus.stop());
    await deliver(bus, counted);
    return bus;
  }

  /** Runs the command while the bus is stopped. */
  async function rebuild(bus, text, ...flags) {
    const file = join(bus.dataFolder, "audit.jsonl");
    writeFileSync(file, text);
    const result = {};
    await bus.restart(async () => {
      Object.assign(result, await escbus(["report", "rebuild", file, "--data", bus.dataFolder, ...flags], bus));
    });
    return result;
  }

  it("gives equal figures, which the same events then don't change", async (test) => {
    const asSaved = `\ufeff${exported.text.replaceAll("\n", "\r\n")}\r\n`;
    const bus = await busWith(test, events.slice(0, 50));
    const { code, stderr } = await rebuild(bus, asSaved);
    expect([code, stderr]).toEqual([0, `Rebuilt the figures from ${events.length} events.\n`]);
    expect(await everything(bus)).toEqual(await everything(source));

    const late = eventsOf({ at: Date.now(), action: call("look") });
    await deliver(bus, [...events, ...late]);
    expect((await read(bus, "summary")).proposals).toBe(81);
  });

  it("changes nothing for an edited export, and lets go of events that one lacks only when told to", async (test) => {
    const bus = await busWith(test, [...events.slice(0, 50), ...eventsOf({ at: Date.now(), action: call("look") })]);
    const before = await everything(bus);

    const { code, stderr } = await rebuild(bus, exported.text.replace('"status":"rejected"', '"status":"approved"'));
    expect([code, stderr]).toEqual([1, expect.stringMatching(/audit\.jsonl:\d+: .*edited.*Nothing was changed/)]);
    expect(await everything(bus)).toEqual(before);

    const refused = await rebuild(bus, exported.text);
    expect([refused.code, refused.stderr]).toEqual([1, expect.stringMatching(/lacks 1 of the events.*--partial/)]);
    expect(await everything(bus)).toEqual(before);

    const partial = await rebuild(bus, exported.text, "--partial", "--json");
    expect(JSON.parse(partial.stdout)).toEqual({ events: events.length, forgotten: 1 });
    expect((await read(bus, "summary")).proposals).toBe(80);
  });
});
