import { randomUUID } from "node:crypto";
import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { launchBrowser, layoutFaults, press, pressTwice, screenshot, sees, signedInPage } from "../support/browser.js";
import { available } from "../support/servers/index.js";
import { escalate, officeConfig, payment, startOffice, stored } from "./office.js";
import { signedIn } from "./visitor.js";

const config = officeConfig();
config.mandates[0].clauses.push({
  id: "notes",
  effect: "escalate",
  match: { verb: ["send_note"] },
  standing: { max: "8h", count: 5, same: ["verb", "target"] },
});
config.routes.unshift({
  id: "pair",
  match: { agents: ["pair-*"] },
  quorum: 2,
  tiers: [{ reviewers: ["team:finance"], wait: "4h" }],
});

const note = (to, text = randomUUID()) => ({ tool: "send_note", arguments: { to, text } });

describe.skipIf(!available("chromium"))("standing approvals, in Chromium", () => {
  let bus: Awaited<ReturnType<typeof startOffice>>;
  let browser: Awaited<ReturnType<typeof launchBrowser>>;
  let page: Awaited<ReturnType<typeof signedInPage>>;
  beforeAll(async () => {
    [bus, browser] = await Promise.all([startOffice({ config }), launchBrowser()]);
    page = await signedInPage(browser, bus, "reviewer:dana");
  });
  afterAll(() => Promise.all([browser.close(), bus.stop()]));

  const statusOf = async (agent, action, more) => (await bus.as(`agent:${agent}`).propose(action, more)).status;

  it("covers this call alone by default, and offers nothing where the clause does not", async () => {
    await page.goto((await escalate(bus, payment(200))).escalation.url);
    expect(await page.getByText("allow calls like this").count()).toBe(0);
    const state = await escalate(bus, note("once"));
    await page.goto(state.escalation.url);
    await press(page, "Approve");
    await bus.as("agent:payables-1").decided(state);
    expect(await statusOf("payables-1", note("once"))).toBe("pending");
    await page.getByRole("link", { name: "Standing" }).click();
    await sees(page, "None is in force");
    await screenshot(page, "standing-empty");
  });

  it("says what it covers, approves the ticked calls too, shows what it has covered, and revokes it", async () => {
    const [agent, to] = ["helper-1", "<b>kim</b>"];
    const calls = [];
    for (const action of [note(to, "First"), note(to, "Second"), note(to, "Third"), note("elsewhere", "Other")]) {
      calls.push(await escalate(bus, action, { agent, run: "r1" }));
    }
    await page.goto(calls[0].escalation.url);
    await screenshot(page, "standing-offer");
    await page.getByLabel("Comment").fill("Go on.");
    await press(page, "For 15 minutes…");
    await press(page, "For 1 hour");
    await sees(page, /helper-1 may go on without asking, in any run, for 1 hour.*up to 5 calls.*on "<b>kim<\/b>"/s);
    expect(await page.locator("main").innerText()).toMatch(/Also waiting.*Second.*Third/s);
    expect([await page.getByRole("checkbox").count(), (await stored(bus, calls[0])).votes]).toEqual([2, []]);
    await sees(page, "This also approves each ticked call");
    await screenshot(page, "standing-allow");
    expect(await layoutFaults(page)).toEqual([]);
    await page.getByRole("checkbox").last().uncheck();
    await page.getByRole("checkbox").last().press("Enter");
    await pressTwice(page, "Approve, and allow for 1 hour");
    await sees(page, /Calls like this were allowed too.*for 1 hour, with 1 that was waiting.*Go on\./s);
    expect(await page.locator("main").innerText()).not.toContain("Nothing was changed");
    const statuses = await Promise.all(calls.map(async (call) => (await stored(bus, call)).status));
    expect(statuses).toEqual(["approved", "approved", "pending", "pending"]);

    await bus.as("reviewer:dana").vote(calls[2], "approve");
    await bus.as(`agent:${agent}`).decided(calls[2]);
    expect(await statusOf(agent, note(to, "Covered"))).toBe("permitted");
    await page.getByRole("link", { name: "Standing" }).click();
    await screenshot(page, "standing-list");
    await page.getByRole("link", { name: "What it has covered" }).click();
    await sees(page, /Covered/);
    await screenshot(page, "standing-one");
    expect(await layoutFaults(page)).toEqual([]);

    const [lee, auditor] = [await signedIn(bus, "reviewer:lee"), await signedIn(bus, "auditor:kim")];
    expect((await lee.get("/standing-approvals")).text).toContain("None is in force");
    expect((await auditor.get(page.url())).text).not.toContain("Revoke");
    for (const person of [lee, auditor])
      expect((await person.post(`${page.url()}/revoke`)).status).toBeGreaterThan(400);
    await pressTwice(page, "Revoke");
    await sees(page, "it was revoked by dana.");
    await expect.poll(() => statusOf(agent, note(to))).toBe("pending");
    expect(page.problems).toEqual([]);
  });

  it("takes one for a run from two approvers, with scripts off", async () => {
    const state = await escalate(bus, note("both"), { agent: "pair-1", run: "r2" });
    for (const name of ["dana", "lee"]) {
      const plain = await signedInPage(browser, bus, `reviewer:${name}`, { javaScriptEnabled: false });
      await plain.goto(state.escalation.url);
      await press(plain, "For this run…");
      await sees(plain, /in the run "r2".*Every approver must allow it/s);
      await press(plain, "Approve, and allow for this run");
      await sees(plain, `${name} approved, and allowed calls like this for this run`);
    }
    await bus.as("agent:pair-1").decided(state);
    const inRun = (run) => statusOf("pair-1", note("both"), { run });
    expect([await inRun("r2"), await inRun("r3")]).toEqual(["permitted", "pending"]);
  });

  it("refuses a length that the clause does not allow, and records no vote", async () => {
    const state = await escalate(bus, note("long"));
    const dana = await signedIn(bus, "reviewer:dana");
    const answers = [
      await dana.get(`${state.path}/allow?${new URLSearchParams({ digest: state.digest, length: "9h" })}`),
      await dana.post(`${state.path}/vote`, { disposition: "approve", digest: state.digest, for: "9h" }),
    ];
    expect([answers.map(({ status }) => status), (await stored(bus, state)).votes]).toEqual([[409, 409], []]);
  });
});
