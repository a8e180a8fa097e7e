import { describe, expect, it } from "vitest";
import { parse } from "yaml";
import { configProblems } from "../../policy/checks/config.js";
import { compilePolicy } from "../../policy/compile.js";
import { evaluate } from "../../policy/evaluate.js";
import { Config } from "../../schemas/config.js";
import { significantRises } from "../../services/analytics/advice/rising.js";
import { MIGRATIONS } from "../../services/analytics/tables.js";
import { draftClaim, draftYaml } from "../../services/analytics/wording/advice.js";
import { deliver, read, sharedBus } from "./delivery.js";
import { CONFIG, call, eventsOf, pay } from "./history.js";

const HOUR_MS = 3_600_000;
const day = (number) => Date.UTC(2026, 2, number);
const times = (count, story) => Array.from({ length: count }, (_, index) => story(index));
const approved = (number, count, action, more) =>
  times(count, (index) => ({ at: day(number) + index * 60_000, action: action(index), ending: "approved", ...more }));
const wire = (to, amount) => call("wire", { to, amount });

const approvedByTwo = approved(22, 10, () => wire("large", 5000), { route: "large" })
  .flatMap(eventsOf)
  .flatMap((event) =>
    event.name === "vote-recorded"
      ? [event, { ...event, id: `${event.id}-lee`, data: { ...event.data, reviewer: "lee" } }]
      : event,
  );

const HISTORY = [
  ...approved(1, 14, (index) => pay(10 * (index + 1))),
  { at: day(1) - HOUR_MS, action: pay(125), ending: "narrowed", narrowedTo: "5" },
  { at: day(1) + HOUR_MS, action: pay(1, "stranger"), ending: "rejected" },

  ...approved(3, 12, () => wire("ré\u200bnt", "900.50")),
  ...approved(4, 11, () => call("shell", { command: 'git commit -m "wip"' })),

  ...approved(5, 9, () => pay(1, "rare")),
  ...approved(5, 12, () => pay(1, "*")),
  ...approved(5, 12, () => pay(1, "flagged"), { says: { signals: [{ trigger: "security_flag" }] } }),
  ...approved(5, 12, () => pay(1, "once-refused")),
  { at: day(2), action: pay(1, "once-refused"), ending: "rejected" },

  ...approved(8, 20, (index) => pay(1, `p${index}`), { afterMs: 3000, route: "hasty", by: "lee" }),
  ...approved(8, 20, (index) => pay(1, `p${index}`), { afterMs: 45_000 }),

  ...times(100, (index) => ({ at: day(10), action: index < 5 ? pay(1, "x") : call("look"), agent: "steady" })),
  ...times(100, (index) => ({ at: day(11), action: index < 6 ? pay(1, "x") : call("look"), agent: "steady" })),
  ...times(60, (index) => ({ at: day(10), action: index < 2 ? pay(1, "x") : call("look"), agent: "drifting" })),
  ...times(60, (index) => ({ at: day(11), action: index < 20 ? pay(1, "x") : call("look"), agent: "drifting" })),

  ...approved(13, 9, (index) => wire("nine", 1000 + index)),
  ...approved(13, 1, () => wire("nine", 90_000)),
  ...approved(13, 12, () => wire("doubted", 5)),
  { at: day(12), action: wire("doubted", 5), ending: "evidence_requested" },

  ...approved(14, 10, (index) =>
    call("drop_repo", { name: `scratch-${index}`, keep: { days: index % 2, by: null }, org: "lab" }),
  ),

  ...[16, 18, 20].flatMap((number) => approved(number, 4, () => wire("weekly", number === 18 ? 200 : 100))),
]
  .flatMap(eventsOf)
  .concat(approvedByTwo);

describe("advice", () => {
  const bus = sharedBus({}, () => deliver(bus, HISTORY));
  const fleetOn = async (number, days = 1) => {
    const [since, until] = [day(number), day(number + days)].map((ms) => new Date(ms).toISOString());
    return (await read(bus, "overview", { since, until })).fleet;
  };

  /** The verdicts once the draft's own text is pasted where it says. */
  function outcomesWith(draft, actions) {
    const config = structuredClone(CONFIG);
    const { clauses } = config.mandates[0];
    const place = draft.before ? clauses.findIndex(({ id }) => id === draft.before) : clauses.length;
    clauses.splice(place, 0, ...parse(draftYaml(draft)));
    expect(configProblems(config)).toEqual([]);
    const policy = compilePolicy(Config.parse(config));
    return actions.map((action) => evaluate(policy, { agent: "bot", action, now: new Date() }).verdict.outcome);
  }

  it("drafts a clause that stops below an amount which was narrowed before the period", async () => {
    expect((await fleetOn(1)).drafts).toEqual([
      {
        ...{ mandate: "fleet", before: "payments", saved: 12, replayed: 15, refusals_checked: 3 },
        ...{ removes: { routes: ["finance"], approvers: 1 }, listed: [] },
        clause: {
          ...{ id: expect.stringMatching(/^usual-pay-/), effect: "permit", spot_check: 0.1 },
          match: {
            kind: ["transaction"],
            verb: ["pay"],
            counterparty: ["acme"],
            max_amount: { value: "120", currency: "EUR" },
            when: 'size(args) == 3 && ["amount","currency","to"].all(name, name in args)',
          },
          limit: { count: 12, amount: "780", per: "1d", by: "mandate" },
        },
      },
    ]);
  });

  it("drafts for an irreversible tool only that payee and amount, with invisible characters shown", async () => {
    const [draft] = (await fleetOn(3)).drafts;
    expect(draftYaml(draft)).toContain('"ré\\u200bnt"');
    const actions = [wire("ré\u200bnt", "900.50"), wire("ré\u200bnt", "900.51"), wire("rént", 1), pay(1, "ré\u200bnt")];
    expect(outcomesWith(draft, actions)).toEqual(["permit", "escalate", "escalate", "escalate"]);
  });

  it("drafts for a shell only the very line that was approved", async () => {
    const [draft] = (await fleetOn(4)).drafts;
    const lines = ['git commit -m "wip"', 'git commit -m "wip" --amend', "ls"];
    const actions = [...lines.map((command) => call("shell", { command })), call("shell")];
    expect(outcomesWith(draft, actions)).toEqual(["permit", "escalate", "escalate", "escalate"]);
  });

  it("drafts nothing for few approvals, a payee that is a pattern, a signal, or a call that was once rejected", async () => {
    expect((await fleetOn(5)).drafts).toEqual([]);
  });

  it("drafts nothing from one large approval among nine, or for a call that was sent back for evidence", async () => {
    expect((await fleetOn(13)).drafts).toEqual([]);
  });

  it("counts a call that an older release stored as sent back", async () => {
    const { db } = bus.runtime;
    await db.query("update analytics.cases set refused = null, tool = null where verdict_ms is null");
    expect((await fleetOn(13)).drafts).toHaveLength(1);
    await db.query(MIGRATIONS[1].slice(MIGRATIONS[1].indexOf("update analytics.cases")));
    expect((await fleetOn(13)).drafts).toEqual([]);
  });

  it("drafts only the arguments that were approved, as they came together", async () => {
    const [draft] = (await fleetOn(14)).drafts;
    const drop = (more) => call("drop_repo", { name: "scratch-1", keep: { days: 1 }, org: "lab", ...more });
    const others = [
      { name: "main" },
      { keep: { days: 0 } },
      { org: "prod" },
      { force: true },
      { org: null, x: 1 },
      { org: ["lab"] },
    ];
    expect(outcomesWith(draft, [drop(), ...others.map(drop)])).toEqual(["permit", ...others.map(() => "escalate")]);
    expect(draftClaim(draft)).toContain('lists the approved values of "keep" and "name"');
  });

  it("limits a draft to the busiest day, and to the total of all its days", async () => {
    expect((await fleetOn(16, 5)).drafts[0].clause.limit).toEqual([
      { count: 4, amount: "800", per: "1d", by: "mandate" },
      { count: 12, amount: "1600", per: "5d", by: "mandate" },
    ]);
  });

  it("says which review a draft would remove", async () => {
    expect(draftClaim((await fleetOn(22)).drafts[0])).toContain(
      'the route "large", where up to 2 people approved each call',
    );
  });

  it("points out the route and the reviewer that approve within seconds, and no others", async () => {
    expect((await fleetOn(8)).rubber_stamps).toEqual([
      { facet: "route", key: "hasty", quick: 20, of: 20 },
      { facet: "reviewer", key: "lee", quick: 20, of: 20 },
    ]);
  });

  it("names the clauses that cost the most attention", async () => {
    expect((await fleetOn(8)).costly_clauses).toEqual([
      { mandate: "fleet", clause: "payments", escalated: 40, approved_unchanged_rate: 1, waiting_seconds: 960 },
    ]);
  });

  it("names the rates that rose beyond chance, and not one that rose a little", async () => {
    const share = (count, proposals) => ({ count, proposals });
    expect((await fleetOn(11)).rising).toEqual([
      { rate: "escalation_rate", facet: "agent", key: "drifting", before: share(2, 60), now: share(20, 60) },
      { rate: "escalation_rate", facet: null, key: null, before: share(7, 160), now: share(26, 160) },
    ]);
  });
});

it("asks more of a rise when many rates are compared", () => {
  const comparison = (count) => ({ before: { count: 100, proposals: 1000 }, now: { count, proposals: 1000 } });
  expect(significantRises([comparison(140)])).toEqual([comparison(140)]);
  expect(significantRises([comparison(140), ...times(50, () => comparison(100))])).toEqual([]);
});
