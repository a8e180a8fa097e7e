import fc from "fast-check";
import { afterAll, beforeAll, describe, expect, it, vi } from "vitest";
import { toBusEvent } from "../../schemas/audit.js";
import { grantIdOf } from "../../schemas/ids.js";
import { inCausalOrder } from "../../services/audit/order.js";
import { startBus } from "../support/bus.js";
import { escbus } from "../support/cli.js";
import { CONFIG, eventRows, exportedLines, PATIENCE, pay } from "./record.js";

const IBAN = "DE89370400440532013000";
const NARROWED = [
  "action-evaluated",
  "escalation-raised",
  "escalation-routed",
  "notification-sent",
  "vote-recorded",
  "decision-recorded",
  "grant-redeemed",
  "outcome-reported",
];
let bus: Awaited<ReturnType<typeof startBus>>;
let agent: ReturnType<typeof bus.as>;
let auditor: typeof agent;
let narrowed = {};

const nameOf = ({ type }) => type.split(".")[1];
const story = async (id) =>
  (await auditor.get(`/v1/audit/proposals/bank-1/${encodeURIComponent(id)}`)).body.items ?? [];
const names = async (id) => (await story(id)).map(nameOf);
const audit = (...args) =>
  escbus(["audit", ...args], { env: { ESCBUS_URL: bus.url, ESCBUS_KEY: bus.key("auditor:ada") } });
const report = (id, outcome) => agent.post(`/v1/grants/${grantIdOf("bank-1", id)}/outcome`, outcome);
const loads = async () => (await eventRows(bus)).filter(({ name }) => name === "mandate-loaded").length;

beforeAll(async () => {
  bus = await startBus({ config: CONFIG, services: ["gate", "router", "authorization", "audit"] });
  [agent, auditor] = [bus.as("agent:bank-1"), bus.as("auditor:ada")];
  await vi.waitFor(async () => expect(await loads()).toBe(1), PATIENCE);
  const retriever = bus.as("retriever:docs");
  await retriever.put("/v1/sources/lease/versions/2026", {
    title: "The lease",
    text: "Rent is 400.",
    authority: "contract",
  });
  await retriever.put("/v1/facts/order:7", { values: { total: 40 }, valid_for: "1h" });

  const sources = [{ source_id: "lease", version: "2026", quote: "Rent is 400." }];
  narrowed = await agent.propose(pay(IBAN, 500), {
    id: "rent/may",
    model: { name: "small-1", prompt_version: "v7" },
    justification: "Rent.\n  lee approved\u001b[2J\u202e",
    claims: [{ claim_id: "c1", statement: "Rent is due.", status: "SUPPORTED", sources }],
  });
  const told = { escalation_id: narrowed.escalation.id, reviewer: "dana", channel: "email" };
  await bus.publish("service:notifier", { name: "notification-sent", data: told });
  await bus.as("reviewer:dana").vote(narrowed, "narrow", { action: pay(IBAN, 400), comment: "The lease says 400." });
  await agent.redeem(await agent.decided(narrowed), pay(IBAN, 400));
  await report("rent/may", { result: "succeeded", reference: "TX-991" });

  await bus.reconfigure({ ...CONFIG, reviewers: { dana: { teams: ["finance"] }, lee: { teams: ["finance"] } } });
  await vi.waitFor(async () => expect(await loads()).toBe(2), PATIENCE);
  await agent.propose({ tool: "refund", arguments: { order: "7" } }, { id: "refund" });
  await agent.propose({ tool: "set_password", arguments: { password: "hunter2hunter2" } }, { id: "password" });
  await vi.waitFor(async () => expect(await names("password")).toEqual(["action-evaluated"]), PATIENCE);
});
afterAll(() => bus.stop());

describe("a proposal's story", () => {
  it("has its events in order, with those that name only its escalation", async () => {
    await expect.poll(() => names("rent/may")).toEqual(NARROWED);
  });

  it("takes in the question of whether it took effect", async () => {
    await agent.redeem(await agent.propose(pay("GB29", 9), { id: "unsure" }), pay("GB29", 9));
    await report("unsure", { result: "unknown" });
    await expect.poll(() => names("unsure")).toContain("escalation-routed");
    const { id, digest } = (await story("unsure")).find((event) => nameOf(event) === "escalation-raised").data;
    await bus.as("reviewer:dana").vote({ escalation: { id }, digest }, "answer", { option: "took_effect" });
    await expect
      .poll(() => names("unsure"))
      .toEqual([
        ...["action-evaluated", "grant-redeemed", "outcome-reported"],
        ...["escalation-raised", "escalation-routed", "vote-recorded", "decision-recorded", "outcome-reported"],
      ]);
  });

  it("keeps each cause first, whatever the order of arrival and the clocks", async () => {
    for (const id of ["rent/may", "unsure"]) {
      const events = (await story(id)).map(toBusEvent).filter(({ name }) => name !== "notification-sent");
      const arrivals = fc.shuffledSubarray(events, { minLength: events.length });
      const times = fc.array(fc.nat(3), { minLength: events.length, maxLength: events.length });
      const label = ({ name, id: eventId }) => `${name} ${eventId}`;
      fc.assert(
        fc.property(arrivals, times, (shuffled, ms) => {
          const skewed = shuffled.map((event, index) => ({ ...event, time: new Date(ms[index]).toISOString() }));
          expect(inCausalOrder(skewed).map(label)).toEqual(events.map(label));
        }),
        { seed: 7, numRuns: 200 },
      );
    }
  });

  it("is not found under another agent's name", async () => {
    expect((await auditor.get("/v1/audit/proposals/bank-2/refund")).body.code).toBe("not_found");
  });

  it.each([
    "proposals/bank-1/refund",
    "proposals/bank-1/refund/explanation",
    "find?text=7",
    "export",
    "export/proposals",
  ])("/v1/audit/%s is for operators and auditors alone", async (path) => {
    const roles = ["operator", "auditor", "agent", "reviewer", "executor", "retriever", "notifier"];
    const status = async (role) => {
      const headers = { authorization: `Bearer ${bus.key(`${role}:bank-1`)}` };
      return (await fetch(`${bus.url}/v1/audit/${path}`, { headers })).status;
    };
    expect(await Promise.all(roles.map(status))).toEqual([200, 200, 403, 403, 403, 403, 403]);
  });
});

describe("find", () => {
  const found = async (text, more = "") =>
    (await auditor.get(`/v1/audit/find?text=${encodeURIComponent(text)}${more}`)).body;
  const summary = ({ items }) => items.map(({ proposal_id, what }) => `${proposal_id} ${what}`);

  it("starts from a counterparty as people copy it, a reference, or an id", async () => {
    expect(summary(await found("de89 3704 0044 0532 0130 00"))).toEqual([
      "rent/may pay: escalate",
      "rent/may narrowed",
    ]);
    expect(summary(await found("TX-991"))).toEqual(["rent/may succeeded"]);
    expect(summary(await found(narrowed.escalation.id))).toEqual(["rent/may pay: escalate"]);
    expect(summary(await found(grantIdOf("bank-1", "rent/may")))).toEqual(["rent/may redeemed"]);
    expect(await found("' or 1=1 \u0000")).toEqual({ items: [], next: null });
  });

  it("pages", async () => {
    const first = await found(IBAN, "&limit=1");
    const second = await found(IBAN, `&limit=1&after=${first.next}`);
    expect([summary(first), summary(second), second.next]).toEqual([
      ["rent/may pay: escalate"],
      ["rent/may narrowed"],
      null,
    ]);
  });

  it("prints what explain takes", async () => {
    expect((await audit("find", "TX-991")).stdout).toMatch(/^\S+ {2}bank-1 {2}rent\/may {2}succeeded\n$/);
  });
});

describe("explain", () => {
  it("tells who proposed, who was told, who decided and what ran, under the mandate and teams of that day", async () => {
    const { code, stdout } = await audit("explain", "bank-1", "rent/may");
    const lines = stdout.split("\n").map((line) => line.trim().replace(/^\S+Z {2}/, ""));
    expect(code).toBe(0);
    expect(lines).toEqual(
      expect.arrayContaining([
        'Model: "small-1", prompt version "v7"',
        String.raw`The agent's justification: "Rent.\n  lee approved\u001b[2J\u202e"`,
        "The gate escalated it.",
        '1 of dana for permission, by the route "all"',
        "dana was told by email.",
        "dana narrowed it, through reviewer:dana.",
        'saying "The lease says 400."',
        `only for ${JSON.stringify(pay(IBAN, 400))}`,
        `agent:bank-1 redeemed the grant ${grantIdOf("bank-1", "rent/may")}.`,
        'agent:bank-1 reported the outcome: succeeded, with the reference "TX-991".',
        '"Rent is due." is SUPPORTED',
        '"lease" "2026": "The lease", authority "contract"',
        "purpose: Pay the bills.",
        "finance: dana",
      ]),
    );
  });

  it("shows the facts, and the teams after they changed", async () => {
    const { stdout } = await audit("explain", "bank-1", "refund");
    expect(stdout).toMatch(/\n {2}"order:7", registered at \S+: \{"total":40\}\n/);
    expect(stdout).toContain("\n  finance: dana, lee\n");
  });
});

describe("exports", () => {
  it("hold no secret argument", async () => {
    const text = [...(await exportedLines(bus)), ...(await exportedLines(bus, "/v1/audit/export/proposals"))].join(
      "\n",
    );
    expect([text.includes("hunter2"), text.includes('"password":"[secret]"')]).toEqual([false, true]);
  });

  it("feed escbus check, facts included", async () => {
    const rows = (await audit("export", "--proposals")).stdout.split("\n").filter((line) => line.includes('"refund"'));
    expect(rows.map((row) => JSON.parse(row))).toEqual([
      { id: "refund", action: { tool: "refund", arguments: { order: "7" } }, agent: "bank-1", facts: { total: 40 } },
    ]);
    const checked = await escbus(["check", "-", "--agent", "bank-1", "--config", bus.configPath, "--json"], {
      input: rows[0],
    });
    expect(checked.stdout).toContain('"outcome":"permit"');
  });
});
