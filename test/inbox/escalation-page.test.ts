import { randomUUID } from "node:crypto";
import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { launchBrowser, PHONE, press, pressTwice, screenshot, sees, signedInPage } from "../support/browser.js";
import { available } from "../support/servers/index.js";
import { escalate, payment, startOffice, stored } from "./office.js";
import { signedIn } from "./visitor.js";

describe.skipIf(!available("chromium"))("an escalation's page, in Chromium", () => {
  let bus: Awaited<ReturnType<typeof startOffice>>;
  let browser: Awaited<ReturnType<typeof launchBrowser>>;
  let page: Awaited<ReturnType<typeof signedInPage>>;
  beforeAll(async () => {
    [bus, browser] = await Promise.all([startOffice(), launchBrowser()]);
    page = await signedInPage(browser, bus, "reviewer:dana");
  });
  afterAll(() => Promise.all([browser.close(), bus.stop()]));

  const agent = () => bus.as("agent:payables-1");
  const text = () => page.locator("main").innerText();
  const button = (name) => page.getByRole("button", { name, exact: true });
  async function open(action, more) {
    const state = await escalate(bus, action, more);
    await page.goto(state.escalation.url);
    return state;
  }

  /** Leaves the page on the question of whether an approved payment took effect. */
  async function unconfirmedPayment() {
    const action = payment(200);
    const state = await escalate(bus, action);
    await bus.as("reviewer:lee").vote(state, "approve");
    const { grant_id } = (await agent().redeem(await agent().decided(state), action)).body;
    await agent().post(`/v1/grants/${grant_id}/outcome`, { result: "unknown" });
    await expect.poll(() => page.goto(state.escalation.url).then(text)).toContain("whether it took effect");
    await page.getByRole("link", { name: "whether it took effect" }).click();
    await sees(page, "It may have taken effect.");
    expect(await page.getByRole("link", { name: "this action" }).getAttribute("href")).toBe(state.path);
    return { action, grant_id };
  }

  it("says that a payment took effect once its outcome is reported, and who reported it", async () => {
    const { grant_id } = await unconfirmedPayment();
    await bus.as("operator:ops").post(`/v1/grants/${grant_id}/outcome`, { result: "succeeded", reference: "TX-9" });
    await expect.poll(() => page.reload().then(text)).not.toContain("Send answer");
    await sees(page, /It took effect\. Don't run it again\.\s+Settled by operator ops.*TX-9/s);
    expect(await text()).not.toMatch(/Nothing runs|withdrawn/i);
    await page.goto(new URL("/history?q=take+effect", bus.url).href);
    expect(await page.locator(".badge").allInnerTexts()).toEqual(["It took effect"]);
    await page.getByRole("link", { name: "Did it take effect?" }).click();
    await page.getByRole("link", { name: "See the action's approval" }).click();
    await sees(page, /Ran and succeeded.*Settled by operator ops/s);
  });

  it.each([
    ["Approve", "Approved by dana."],
    ["Reject", "Rejected by dana."],
    ["Ask for evidence", "dana asked for evidence."],
  ])("takes a double click on %s as one", async (name, ending) => {
    const state = await open(payment(200));
    await page.getByLabel("Comment").fill("One\ntwo");
    await pressTwice(page, name);
    await sees(page, ending);
    expect(await text()).not.toContain("Nothing was changed");
    expect((await stored(bus, state)).votes).toHaveLength(1);
  });

  it("refuses a vote that a colleague came before, and then follows the grant", async () => {
    const action = payment(200);
    const state = await open(action);
    await bus.as("reviewer:lee").vote(state, "approve");
    await press(page, "Approve");
    await sees(page, /Nothing was changed.*Not used yet/s);
    await agent().redeem(await agent().decided(state), action);
    await sees(page, "Used, no outcome reported");
  });

  it("stops the run when Stop is followed by Reject, and drops it for no other button", async () => {
    const run = randomUUID();
    const state = await open(payment(200), { run });
    for (const name of ["Narrow…", "Ask for evidence", "Reject"]) {
      expect((await stored(bus, state)).votes).toEqual([]);
      if (name === "Narrow…") await page.getByText("Other answers").click();
      await page.getByLabel("Comment").fill("Enough.");
      await page.getByLabel("Stop the run").check();
      await press(page, name);
      await sees(page, name === "Reject" ? "dana stopped the run." : "Do one or the other.");
    }
    await agent().decided(state);
    const next = await agent().propose({ tool: "get_invoice", arguments: { id: "1" } }, { run });
    expect(next.verdict.reasons.map(({ code }) => code)).toContain("run_stopped");
  });

  it("shows on a second try what was asked, by whom, and what has changed", async () => {
    const first = await escalate(bus, payment(80, "refunded"), { run: "refund" });
    await bus.as("reviewer:lee").vote(first, "request_evidence", { comment: "Which order is it?" });
    await agent().decided(first);
    const claims = [{ claim_id: "c1", statement: "It is order 7.", status: "NOT_VERIFIED" }];
    await open(payment(800, "refunded"), { claims, run: "refund" });
    await sees(page, /The action has changed\s+lee asked for evidence.*Which order is it\?.*amount\s+80\s+800/s);
    await sees(page, /New claim, not verified: .?It is order 7\./);
    expect(await text()).not.toContain(first.escalation.id);
    expect(await page.locator(`main a[href="${first.path}"]`).count()).toBe(3);
    await screenshot(page, "second-try");
  });

  it("marks a quote across a line break, shows a long one to its end, and links the source", async () => {
    const long = `${"The terms go on. ".repeat(50)}Except on Sundays.`;
    const source = {
      title: "Terms",
      text: `Refunds (all) take\n  ten days. ${long}`,
      uri: "https://example.com/terms",
    };
    await bus.as("retriever:docs").put("/v1/sources/terms/versions/1", source);
    const sources = ["(all) take ten days", long].map((quote) => ({ source_id: "terms", version: "1", quote }));
    await open(payment(200), { claims: [{ claim_id: "c", statement: "In time.", status: "SUPPORTED", sources }] });
    expect(await page.locator("mark").allTextContents()).toEqual(["(all) take\n  ten days", long]);
    expect(await page.getByRole("link", { name: source.uri }).first().getAttribute("href")).toBe(source.uri);
  });

  it("lets someone who has approved pass it on", async () => {
    const state = await open(payment(2000));
    await press(page, "Approve");
    await sees(page, "Your approval is recorded.");
    await pressTwice(page, "Pass it on");
    await expect.poll(async () => (await stored(bus, state)).reviews[0].reviewers).toContain("sam");
  });

  it("keeps Reject and the comment when a colleague passes it on, also over a reload", async () => {
    const state = await open(payment(2000));
    await page.getByLabel("Comment").fill("Half written");
    await bus.as("reviewer:lee").vote(state, "pass");
    await expect.poll(() => button("Pass it on").count()).toBe(0);
    expect(await button("Reject").isEnabled()).toBe(true);
    await page.reload();
    await press(page, "Reject");
    await sees(page, "Rejected by dana.");
    expect((await stored(bus, state)).decision.comment).toBe("Half written");
  });

  it("keeps the decision within reach beside a long edit", async () => {
    const edit = { file_path: "/app/long.ts", old_string: "a", new_string: "line\n".repeat(500) };
    await open({ tool: "Edit", arguments: edit });
    const desktop = page.viewportSize();
    for (const [size, control] of [
      [PHONE, page.getByRole("link", { name: "Go to the decision" })],
      [desktop, button("Approve")],
    ]) {
      await page.setViewportSize(size);
      await page.evaluate("scrollTo(0, 5000)");
      const { y } = await control.boundingBox();
      expect([y > 0, y < size.height]).toEqual([true, true]);
    }
  });

  it("refuses to narrow to nothing or to a fraction of a cent, and goes back from the preview", async () => {
    const state = await open(payment(200));
    await page.getByLabel("Comment").fill("Only what is due.");
    await press(page, "Narrow…");
    for (const [amount, answer] of [
      ["0", "can't be 0."],
      ["0.001", "at most 2 decimals"],
      ["12.50", "Approve the narrower action?"],
    ]) {
      await page.getByLabel("Amount").fill(amount);
      await press(page, "Preview");
      await sees(page, answer);
    }
    await page.goBack();
    await expect.poll(() => page.getByLabel("Amount").inputValue()).toBe("12.50");
    await page.goForward();
    await pressTwice(page, "Narrow and approve");
    await sees(page, "Narrowed and approved by dana.");
    expect(await text()).not.toContain("Nothing was changed");
    expect((await stored(bus, state)).votes).toMatchObject([{ disposition: "narrow", comment: "Only what is due." }]);
  });

  it("lets a reviewer settle whether a payment took effect after the question has expired", async () => {
    const { action } = await unconfirmedPayment();
    bus.clock.jump(4 * 3_600_000 + 1000);
    await expect.poll(() => page.reload().then(text)).toContain("The question expired with no answer.");
    expect(await text()).not.toContain("Nothing runs");
    await screenshot(page, "unsettled");
    for (const [source, status] of [
      ["reviewer:sam", 404],
      ["auditor:kim", 403],
    ]) {
      expect((await (await signedIn(bus, source)).post(`${page.url()}/settle`, { result: "failed" })).status).toBe(
        status,
      );
    }
    await pressTwice(page, "It had no effect");
    await sees(page, /It had no effect\. The agent may try again\.\s+Settled by dana/);
    await expect.poll(async () => (await agent().propose(action)).status).toBe("pending");
    expect(page.problems).toEqual([]);
  });
});
