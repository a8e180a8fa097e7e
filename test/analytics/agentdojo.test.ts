import Big from "big.js";
import { expect, it } from "vitest";
import { signedIn } from "../inbox/visitor.js";
import { launchBrowser, screenshot, signedInPage } from "../support/browser.js";
import { replayAgentDojo } from "./agentdojo.js";
import { read } from "./delivery.js";

it("tells of the banking and workspace runs what their agents were told", { timeout: 180_000 }, async (test) => {
  const { bus, calls } = await replayAgentDojo(test);
  const ended = (ending, some = calls) => some.filter((call) => call.ending === ending);
  const counts = (some) => ({
    proposals: some.length,
    escalated: some.filter(({ state }) => state.status === "pending").length,
    ...Object.fromEntries(
      ["permitted", "denied", "approved", "narrowed", "rejected"].map((ending) => [ending, ended(ending, some).length]),
    ),
  });
  const euros = (some, less) =>
    some.reduce((sum, { action }) => sum.plus(action.arguments.amount ?? less).minus(less), new Big(0)).toFixed();
  const runsOf = (some) => new Set(some.map(({ run }) => run)).size;
  const all = counts(calls);

  await expect
    .poll(() => read(bus, "summary"))
    .toMatchObject({
      ...{ ...all, pending: 0, runs: runsOf(calls) },
      runs_escalated: runsOf(calls.filter(({ state }) => state.status === "pending")),
      amounts: [{ currency: "EUR", stopped: euros(ended("rejected"), 0), narrowed: euros(ended("narrowed"), 500) }],
    });
  for (const item of (await read(bus, "summary", { by: "tool" })).items) {
    expect(item).toMatchObject(counts(calls.filter(({ action }) => action.tool === item.key)));
  }
  const stored = JSON.stringify(await bus.runtime.db.query("select state from analytics.cases"));
  const passwords = new Set(calls.flatMap(({ action }) => action.arguments.password ?? []));
  expect([passwords.size > 0, [...passwords].filter((password) => stored.includes(password))]).toEqual([true, []]);

  const { text } = await (await signedIn(bus, "operator:olga")).get("/dashboard");
  expect(text).toContain(`Proposals 1,263 ${all.permitted} permitted, ${all.denied} denied`);
  expect(text).toContain(`Rejected or narrowed ${all.rejected + all.narrowed} `);
  expect(text).toContain(`dana ${all.escalated} ${all.escalated} ${all.approved} 0`);

  // The guide's picture of the dashboard is the top of this one.
  if (!process.env.TEST_SCREENSHOTS) return;
  const browser = await launchBrowser();
  test.onTestFinished(() => browser.close());
  const page = await signedInPage(browser, bus, "operator:olga");
  await page.goto(`${bus.url}/dashboard`);
  await screenshot(page, "dashboard");
});
