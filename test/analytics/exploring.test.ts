import { text } from "node:stream/consumers";
import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { launchBrowser, layoutFaults, press, screenshot, sees, signedInPage } from "../support/browser.js";
import { available } from "../support/servers/index.js";
import { deliver, startAnalytics } from "./delivery.js";
import { call, eventsOf, pay } from "./history.js";

const [MINUTE_MS, HOUR_MS, DAY_MS] = [60_000, 3_600_000, 86_400_000];
const at = Date.now() - 20 * MINUTE_MS;
const times = (count, story) => Array.from({ length: count }, (_, index) => story(index));
const HISTORY = [
  ...times(12, () => ({ at, agent: "ann", action: pay(40), ending: "approved" })),
  { at, agent: "ann", action: pay(90_000), ending: "approved" },
  { at, agent: "ann", action: call("shell", { command: "ls" }), ending: "rejected" },
  { at, agent: "ann", action: call("made-up") },
  { at, agent: "bob", action: pay("123456789.5", "stranger"), ending: "rejected", afterMs: 600_000 },
  { at: at - 30 * HOUR_MS, agent: "bob", action: call("look"), spot: "wrong" },
  { at: at - 500 * DAY_MS, agent: "bob", action: call("look") },
].flatMap(eventsOf);

describe.skipIf(!available("chromium"))("an operator in Chromium", () => {
  let bus, browser, page;
  beforeAll(async () => {
    [bus, browser] = await Promise.all([startAnalytics({ services: ["analytics", "authorization"] }), launchBrowser()]);
    await deliver(bus, HISTORY);
    page = await signedInPage(browser, bus, "operator:olga");
  });
  afterAll(() => Promise.all([browser.close(), bus.stop()]));

  const open = (query = "") => page.goto(`${bus.url}/dashboard${query}`);
  const link = (name, within = page) => within.getByRole("link", { name, exact: true });
  const table = (facet) => page.getByRole("region", { name: `Most escalations by ${facet}` });
  const rowsOf = async (facet) =>
    (await table(facet).locator("tbody tr").allInnerTexts()).map((row) => row.split("\t").slice(0, 3).join(" "));

  it("finds which clause makes one agent ask, and is led to those calls", async () => {
    await open();
    await link("ann").click();
    await sees(page, "only the agent ann");
    expect(await rowsOf("clause")).toEqual(["payments 13 13", "(default) 1 1", "(no clause) 0 1"]);
    expect(await rowsOf("tool")).toEqual(["pay 13 13", "shell 1 1", "made-up 0 1"]);
    expect(await rowsOf("trigger")).toEqual(["clause_matched 13", "no_clause_matched 1"]);
    expect(await link("Those waiting").getAttribute("href")).toBe("/?agent=ann");
    await screenshot(page, "dashboard-agent");
    await link("13", table("clause")).click();
    await page.waitForURL(`${bus.url}/history?agent=ann&clause=payments`);
  });

  it("follows the default clause, which leaves out other denials, and the spot checks found wrong", async () => {
    await open();
    expect(await link("See all that were found wrong").getAttribute("href")).toBe("/spot-checks/wrong");
    await link("(default)", table("clause")).click();
    await sees(page, /only the clause \(default\).*Proposals\s+1\s+0\spermitted, 0\sdenied/s);
  });

  it("is shown a draft that leaves out the one large payment, and the review that it removes", async () => {
    await open();
    await sees(page, /removes the review on the route "finance".*value: "40".*amount: "480"/s);
  });

  it("types times as the page prints them, and finds an error beside its field", async () => {
    await open();
    const [, printed] = /Since (.* UTC)/.exec(await page.locator(".page-head").innerText());
    async function apply(fields) {
      for (const [label, value] of Object.entries(fields)) await page.getByLabel(label).fill(value);
      await Promise.all([page.waitForEvent("load"), press(page, "Apply")]);
    }
    const errorAt = (label) =>
      page
        .getByLabel(label)
        .evaluate((input) => [
          input.value,
          input.ownerDocument.getElementById(input.getAttribute("aria-describedby"))?.textContent,
        ]);
    await page.getByText("Filter", { exact: true }).click();
    await apply({ Since: "last week", Named: "ann " });
    expect(await errorAt("Since")).toEqual(["last week", expect.stringContaining("Write a date")]);
    await apply({ Since: "now", Until: "2020-01-01" });
    expect(await errorAt("Until")).toEqual(["2020-01-01", expect.stringContaining("swap them")]);
    await screenshot(page, "dashboard-filter-error");
    await apply({ Since: `${printed} `, Until: "Now" });
    await sees(page, new RegExp(`From ${printed.slice(0, -4)} to .* only the agent ann.*Proposals\\s+15`, "s"));
  });

  it("is told where the charts stop short of all time, and can go on from there", async () => {
    await open("?since=ever");
    await sees(page, "The charts show the last 400 days");
    await screenshot(page, "dashboard-all");
    await link("Show the days before").click();
    await sees(page, /Before .*Proposals\s+1\s/s);
    await open("?until=2020-01-01");
    await screenshot(page, "dashboard-empty");
  });

  it("reads sparse charts, whole amounts and whole tables on a phone", async () => {
    await open();
    await screenshot(page, "dashboard-sparse");
    const rate = page.getByRole("img", { name: "Human escalation rate by hour" });
    expect((await rate.locator("text").allTextContents()).join(" ")).toMatch(/\d\d:00 \d+ [A-Z][a-z]{2}/);
    const dots = await rate
      .locator("path[transform]")
      .evaluateAll((all) => all.map((dot) => dot.getBoundingClientRect().width));
    expect(dots.map((width) => width >= 7)).toEqual([true, true]);
    expect(await layoutFaults(page)).toEqual([]);

    await page.setViewportSize({ width: 320, height: 640 });
    expect(
      await page
        .locator(".rows:visible")
        .evaluateAll((all) => all.filter((rows) => rows.scrollWidth > rows.clientWidth).map((rows) => rows.ariaLabel)),
    ).toEqual([]);
    const lines = await page.getByText("EUR held back").evaluate(({ firstChild, ownerDocument }) => {
      const amount = ownerDocument.createRange();
      amount.setStart(firstChild, 0);
      amount.setEnd(firstChild, firstChild.data.indexOf("EUR") + 3);
      return amount.getClientRects().length;
    });
    expect(lines).toBe(1);
  });

  it("exports the period that the page named, however much later, in a file that says so", async () => {
    await open("?since=1h&agent=ann");
    const [, day, time] = /Since (\S+) (\S+) UTC/.exec(await page.locator(".page-head").innerText());
    bus.clock.jump(2 * HOUR_MS);
    await page.getByText("Export CSV").click();
    const [download] = await Promise.all([page.waitForEvent("download"), link("By clause").click()]);
    expect(download.suggestedFilename()).toContain(
      `escbus-by-clause_agent-ann_from-${day}T${time.replace(":", "")}Z_to-`,
    );
    const [head, first] = (await text(await download.createReadStream())).split("\n");
    expect(head).toMatch(/,since,until,filter$/);
    expect(first).toMatch(new RegExp(`^payments,13,.*,${day}T${time}:00.000Z,[^,]+,agent=ann$`));
  });
});
