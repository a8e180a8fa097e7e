import { expect, it, onTestFinished } from "vitest";
import { watchedPermit } from "../../policy/watch.js";
import { rebuild } from "../../services/analytics/rebuild.js";
import { signedIn } from "../inbox/visitor.js";
import { accessibilityFaults, launchBrowser, PHONE, sidewaysOverflow, signedInPage } from "../support/browser.js";
import { escbus } from "../support/cli.js";
import { available } from "../support/servers/index.js";
import { deliver, read, sharedBus } from "./delivery.js";
import { CONFIG, call, eventsOf, pay } from "./history.js";

const at = Date.now() - 20 * 60_000;
const earlier = at - 3 * 86_400_000;

function withVerdict(story, change) {
  const [event] = eventsOf(story);
  const passed = { ...event.data.verdict, outcome: "permit" };
  return { ...event, data: { ...event.data, verdict: change(passed, event.data.verdict) } };
}
const watched = (story) => withVerdict(story, (passed, was) => watchedPermit({ ...passed, reasons: [] }, was));
const covered = (story) =>
  withVerdict(story, (passed) => ({ ...passed, reasons: [{ code: "standing_approval", message: "" }] }));

const real = [
  ...eventsOf({ at, agent: "cy", action: pay(5), ending: "approved" }),
  ...[1, 2, 3].map((amount) => covered({ at, agent: "cy", action: pay(amount) })),
];
const history = [
  ...real,
  ...[at, at, earlier].map((time) => watched({ at: time, agent: "ann", action: pay(9), says: { run: "r" } })),
  ...["wipe", "<b>new</b>", "look", "ask_cloud"].map((tool) => watched({ at, agent: "bob", action: call(tool) })),
];
const config = { ...CONFIG, mandates: [{ ...CONFIG.mandates[0], mode: "watch" }] };
const bus = sharedBus({ config, services: ["analytics", "authorization"] }, () => deliver(bus, history));

it("says what enforcing would have cost, by agent and by clause", async () => {
  const { totals, watching } = await read(bus, "overview");
  expect(totals.watched).toEqual({ calls: 7, permitted: 2, escalated: 3, denied: 2 });
  const [asks, denies] = [
    { escalated: 3, denied: 0, questions_a_day: 1.5 },
    { escalated: 0, questions_a_day: 0 },
  ];
  expect(watching).toEqual({
    mandates: [{ mandate: "fleet", enforced: [] }],
    days: 2,
    questions_a_day: 1.5,
    agents: [
      { agent: "ann", ...asks },
      { agent: "bob", ...denies, denied: 2 },
    ],
    clauses: [
      { mandate: "fleet", clause: "payments", reason: "clause_matched", ...asks },
      { mandate: "fleet", clause: null, reason: "unknown_tool", ...denies, denied: 1 },
      { mandate: "fleet", clause: "no-wiping", reason: "clause_matched", ...denies, denied: 1 },
    ],
  });
  expect((await read(bus, "overview", { agent: "bob" })).watching.clauses).toEqual(watching.clauses.slice(1));
  expect((await read(bus, "overview", { clause: "payments" })).watching.agents).toEqual(watching.agents.slice(0, 1));
  const { items } = await read(bus, "summary", { by: "agent" });
  expect(items.map((item) => `${item.key} ${item.watched.calls}`)).toEqual(["bob 4", "cy 0", "ann 3"]);
});

it("counts covered calls apart, as questions saved and not as approvals", async () => {
  const figures = await read(bus, "summary");
  expect(figures).toMatchObject({ permitted: 3, approved: 1, standing: { covered: 3, saved_rate: 0.75 } });
  const shown = (await (await signedIn(bus, "operator:olga")).get("/dashboard")).text;
  expect(shown).toContain("3 permitted (3 by standing approvals)");
  expect(shown).toContain("Questions saved by standing approvals 3 of 4");
});

it("shows it at the terminal, also where every call was watched", async () => {
  const env = { ESCBUS_URL: bus.url, ESCBUS_KEY: bus.key("auditor:ada") };
  const { stdout } = await escbus(["report", "--agent", "ann"], { env });
  expect(stdout).toMatch(/^The mandate "fleet" ONLY WATCHES/);
  expect(stdout).toMatch(/fleet \/ payments +1\.5 +3 +0/);
  expect(stdout).not.toContain("No proposals");
});

it.skipIf(!available("chromium"))("shows it on a desktop and on a phone", { timeout: 90_000 }, async () => {
  const browser = await launchBrowser();
  onTestFinished(() => browser.close());
  const page = await signedInPage(browser, bus, "operator:olga");
  await page.goto(`${bus.url}/dashboard`);
  expect(await page.getByRole("list", { name: "Mandates that only watch" }).innerText()).toContain("ONLY WATCHES");
  expect(await accessibilityFaults(page)).toEqual([]);
  await page.setViewportSize(PHONE);
  expect(await sidewaysOverflow(page)).toBe(0);
  await page
    .getByRole("region", { name: /If enforced, by agent/ })
    .getByRole("link", { name: "bob" })
    .click();
  await page.getByText("fleet / (unknown tool)").waitFor();
  expect(await page.getByText("fleet / payments").count()).toBe(0);
});

it("rebuilds to the same figures, and has the same real ones without the watched calls", async () => {
  const before = await read(bus, "overview");
  const counted = (events) => rebuild(bus.runtime.db, events, { mayForget: true }).then(() => read(bus, "overview"));
  const realPart = ({ totals: { watched: _, ...totals }, fleet, calibration }) => ({ totals, fleet, calibration });
  expect(realPart(await counted(real))).toEqual(realPart(before));
  const again = await counted(history.toReversed());
  expect([again.totals, again.watching]).toEqual([before.totals, before.watching]);
});
