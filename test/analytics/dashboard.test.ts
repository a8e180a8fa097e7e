import { readFileSync } from "node:fs";
import { text } from "node:stream/consumers";
import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { signedIn, visitor } from "../inbox/visitor.js";
import { accessibilityFaults, launchBrowser, sidewaysOverflow, signedInPage } from "../support/browser.js";
import { available } from "../support/servers/index.js";
import { deliver, sharedBus } from "./delivery.js";
import { call, eventsOf, pay, runEvent } from "./history.js";

const MARKUP = "<img src=x onerror=alert(1)>\u202e";
// Recent, so that authorization, which is here to sign people in, expires none of these escalations.
const at = Date.now() - 20 * 60_000;
const says = { confidence: 0.9, model: { name: `${MARKUP}${"W".repeat(90)}` } };
const history = [
  ...Array.from({ length: 20 }, () => ({ at, agent: "ann", action: pay(5), says, ending: "approved", afterMs: 2000 })),
  { at, agent: "bob", action: pay("1234.5", "stranger"), says, ending: "rejected" },
  { at, agent: "bob", action: call("look"), spot: "wrong" },
  { at, agent: "bob", action: call("=1+1") },
  { at, agent: "b".repeat(128), action: call(MARKUP) },
  { at: at - 10 * 86_400_000, agent: "ann", action: call("look") },
].flatMap(eventsOf);
const step = runEvent("worker-stepped", "ann", at, { run: "r", unit: "u", from: "a", to: "b", reason: "" });
const bus = sharedBus({ services: ["analytics", "authorization"] }, () => deliver(bus, [...history, step]));
const pageText = async (path) => (await (await signedIn(bus, "operator:olga")).get(path)).text;

it.each(["/dashboard", "/dashboard/summary.csv"])("shows %s to operators and auditors only", async (path) => {
  const statusFor = async (source) => (await (await signedIn(bus, source)).get(path)).status;
  const statuses = await Promise.all(["operator:olga", "auditor:ada", "reviewer:dana"].map(statusFor));
  expect(statuses).toEqual([200, 200, 403]);
  expect((await visitor(bus).get(path)).location).toBe(`/sign-in?next=${encodeURIComponent(path)}`);
});

it("is closed to a copy of the cookie of someone who has signed out", async () => {
  const [person, copy] = [await signedIn(bus, "operator:otto"), visitor(bus)];
  for (const [name, value] of person.cookies) copy.cookies.set(name, value);
  expect((await copy.get("/dashboard")).status).toBe(200);
  await person.post("/sign-out");
  await expect.poll(async () => (await copy.get("/dashboard")).status).toBe(303);
});

it("shows the last week, with worker steps apart from the human rate", async () => {
  const shown = await pageText("/dashboard");
  expect(shown).toContain("Proposals 24 1 permitted, 2 denied Sent to a person 87.5% 21 escalated, 0 pending");
  expect(shown).toContain("Rejected or narrowed 1 1,234.50 EUR held back");
  expect(shown).toMatch(/Human escalation rate ?87\.5% .* Worker steps ?1 .* Cloud requests ?0 None in this period/);
  expect(shown).toContain("Unattended actions found wrong 100% 1 of 1 spot checks. 95% interval: 20.7% to 100%.");
});

it("draws no rate above 100%", async () => {
  const ticks = (await pageText("/dashboard?agent=ann")).match(/\d+(?=%)/g).map(Number);
  expect(Math.max(...ticks)).toBe(100);
});

it.each(["until=2020-01-01", "agent=nobody"])("shows an empty period as empty, with no rate: %s", async (query) => {
  const shown = await pageText(`/dashboard?${query}`);
  expect(shown).toContain("No proposals in this period");
  expect(shown).not.toMatch(/NaN|%/);
});

it("shows no rate where nothing was decided", async () => {
  const shown = await pageText("/dashboard?tool=look");
  expect(shown).toContain("Median time to decision – No decision yet");
  expect(shown).toContain("Escalations approved unchanged – 0 of 0");
  expect(shown).not.toMatch(/NaN|Infinity|undefined|null/);
});

it.each([
  ["since=last+week", "a time ago such as 7d"],
  ["since=2030-01-02&until=2030-01-01", "swap them"],
  ["agent=ann&tool=pay", "one filter at a time"],
])("refuses %s, and says what to do", async (query, remedy) => {
  const { status, text } = await (await signedIn(bus, "operator:olga")).get(`/dashboard?${query}`);
  expect([status, text]).toEqual([400, expect.stringContaining(remedy)]);
});

it("has a Grafana dashboard whose every metric the bus serves", async () => {
  const { panels } = JSON.parse(readFileSync("deploy/grafana-dashboard.json", "utf8"));
  const used = panels.flatMap(({ targets = [] }) => targets.flatMap(({ expr }) => expr.match(/escbus_\w+/g)));
  const served = (await bus.as("operator:olga").get("/metrics")).body;
  expect(used.length).toBeGreaterThan(10);
  expect(used.filter((name) => !served.includes(`# TYPE ${name.replace(/_bucket$/, "")} `))).toEqual([]);
});

describe.skipIf(!available("chromium"))("in Chromium", () => {
  const chromium = {};
  beforeAll(async () => {
    chromium.browser = await launchBrowser();
  });
  afterAll(() => chromium.browser.close());

  it("filters by period, link and form with scripts off, and exports CSV in which no cell is a formula", async () => {
    const page = await signedInPage(chromium.browser, bus, "auditor:ada", { javaScriptEnabled: false });
    const follow = (name) => page.getByRole("link", { name, exact: true }).click();
    const counts = (proposals) => expect.poll(() => page.locator(".figure .value").first().innerText()).toBe(proposals);
    await follow("Dashboard");
    await counts("24");
    await follow("All");
    await counts("25");
    await follow("ann");
    await counts("21");
    await page.getByText("Filter", { exact: true }).click();
    await page.getByLabel("Only this").selectOption("tool");
    await page.getByLabel("Named").fill("look");
    await page.getByRole("button", { name: "Apply" }).click();
    await counts("2");
    await follow("Show the whole fleet");
    await counts("25");

    await page.getByText("Export CSV").click();
    const [download] = await Promise.all([page.waitForEvent("download"), follow("By tool")]);
    const lines = (await text(await download.createReadStream())).trimEnd().split("\n");
    expect([download.suggestedFilename(), ...lines.map((line) => line.split(",", 2).join())]).toEqual([
      expect.stringMatching(/^escbus-by-tool_all-time_to-.*Z\.csv$/),
      ...["tool,proposals", "pay,21", "look,2", '"<img src=x onerror=alert(1)>\\u202e",1', "'=1+1,1"],
    ]);
  });

  it("draws its charts, keeps agents' text inert, passes axe and fits a phone", { timeout: 120_000 }, async () => {
    const viewport = { width: 320, height: 640 };
    const page = await signedInPage(chromium.browser, bus, "operator:olga", { viewport });
    for (const query of ["?until=2020-01-01", ""]) {
      await page.goto(`${bus.url}/dashboard${query}`);
      await page.getByText(query ? "Filter" : "Export CSV", { exact: true }).click();
      expect([query, await accessibilityFaults(page), await sidewaysOverflow(page)]).toEqual([query, [], 0]);
    }
    expect(await page.locator(".chart svg:visible").count()).toBe(5);
    expect(await page.getByRole("link", { name: "<img src=x onerror=alert(1)>\\u202e", exact: true }).count()).toBe(1);
    expect([await page.locator("main img").count(), page.problems]).toEqual([0, []]);
  });
});
