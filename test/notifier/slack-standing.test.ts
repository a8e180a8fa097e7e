import { afterAll, beforeAll, expect, it } from "vitest";
import { jumpingClock, startBus } from "../support/bus.js";
import { buttonsIn, startSlack, wordsIn } from "../support/slack-stand-in.js";
import { configFor, payment, people } from "./fixtures.js";

const standing = { max: "8h", count: 5, same: ["verb", "counterparty"] };
const config = configFor(people("dana"));
config.mandates[0].clauses.push({ id: "payments", effect: "escalate", match: { verb: ["send_money"] }, standing });

let bus: Awaited<ReturnType<typeof startBus>>;
let slack: Awaited<ReturnType<typeof startSlack>>;
beforeAll(async () => {
  const clock = jumpingClock();
  slack = await startSlack({ mode: "http", clock });
  bus = await startBus({ config, services: ["gate", "router", "notifier", "authorization"], env: slack.env, clock });
  slack.busUrl = bus.url;
});
afterAll(async () => {
  await bus?.stop();
  await slack?.stop();
});

async function propose(agent, action) {
  bus.clock.jump(5000);
  const state = await bus.as(`agent:${agent}`).propose(action, { run: "r1" });
  const message = () => slack.messages.find((each) => JSON.stringify(each).includes(state.escalation.id));
  await expect.poll(message).toBeDefined();
  return { ...state, message };
}

async function open(shown, label) {
  const before = slack.views.length;
  await slack.click("UDANA", shown, label);
  await expect.poll(() => slack.views.length).toBe(before + 1);
  return slack.views.at(-1);
}

it("says what a standing approval covers, and approves the chosen pending calls with it", async () => {
  const calls = [];
  for (const amount of [500, 400, 300, 900]) calls.push(await propose("bank-1", payment(amount)));
  await propose("bank-2", payment(200));
  const hour = await open(calls[0].message(), "Allow calls like this…");
  expect(wordsIn(hour)).toMatch(/bank-1 may go on without asking, in any run, for 1 hour.*5 calls.*at most 500 EUR/s);
  const run = await open(hour, "Instead, for this run");
  expect(wordsIn(run)).toContain('in the run "r1"');
  expect(wordsIn(run).match(/"amount": \d+/g)).toEqual(['"amount": 500', '"amount": 400', '"amount": 300']);

  const chosen = { "Approve these": ["1. bank-1 wants to run send_money for 400 EUR"] };
  await Promise.all([slack.submit(run, chosen), slack.submit(run, chosen)]);
  const agent = bus.as("agent:bank-1");
  await Promise.all(calls.slice(0, 2).map(agent.decided));
  const statuses = await Promise.all(calls.map(async ({ id }) => (await agent.get(`/v1/proposals/${id}`)).body.status));
  expect(statuses).toEqual(["approved", "approved", "pending", "pending"]);
  const live = (await bus.as("operator:ops").get("/v1/standing-approvals")).body.items;
  expect(live).toMatchObject([{ agent: "bank-1", run: "r1", approvers: ["dana"] }]);
  await expect.poll(() => wordsIn(calls[0].message())).toContain("Calls like this are allowed in this run until");
  expect(slack.ephemerals).toEqual([]);
});

it("offers none where a token is masked, and lists no such call as waiting", async () => {
  const masked = await propose("bank-3", payment(5, { memo: `Authorization: Bearer ${"aB3".repeat(12)}` }));
  expect(buttonsIn(masked.message()).map(({ text }) => text.text)).not.toContain("Allow calls like this…");
  const modal = await open((await propose("bank-3", payment(500))).message(), "Allow calls like this…");
  expect(wordsIn(modal)).not.toContain("Also waiting");
});
