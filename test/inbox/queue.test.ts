import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { reasonsOf } from "../../services/notifier/wording.js";
import {
  launchBrowser,
  layoutFaults,
  PHONE,
  press,
  pressTwice,
  screenshot,
  sees,
  signedInPage,
} from "../support/browser.js";
import { available } from "../support/servers/index.js";
import { escalate, payment, startOffice, stored } from "./office.js";
import { signedIn } from "./visitor.js";

describe.skipIf(!available("chromium"))("the inbox and History, in Chromium", () => {
  let bus: Awaited<ReturnType<typeof startOffice>>;
  let browser: Awaited<ReturnType<typeof launchBrowser>>;
  let page: Awaited<ReturnType<typeof signedInPage>>;
  beforeAll(async () => {
    [bus, browser] = await Promise.all([startOffice(), launchBrowser()]);
    page = await signedInPage(browser, bus, "reviewer:dana");
  });
  afterAll(() => Promise.all([browser.close(), bus.stop()]));

  const open = (path) => page.goto(new URL(path, bus.url).href);
  const link = (name) => page.getByRole("link", { name });
  const rowOf = ({ path }) => page.locator(`li a[href="${path}"]`);
  const paths = () => page.locator("li[data-seq] a").evaluateAll((links) => links.map((each) => each.pathname));
  const lee = () => bus.as("reviewer:lee");
  const flood = (agent, count) =>
    Promise.all(
      Array.from({ length: count }, (_, index) =>
        escalate(bus, payment(100.5 + index, `${agent}-payee-${index}`), { agent, expires_in: `${60 + index * 2}m` }),
      ),
    );

  it("tells apart in History what became of each approval", async () => {
    for (const name of ["", "history"]) await open(`/${name}`).then(() => screenshot(page, `${name || "inbox"}-empty`));
    const agent = bus.as("agent:ended-1");
    for (const result of ["lapsed", "revoked", "failed", "succeeded"]) {
      const action = payment(480.5, `payee-${result[0]}`);
      const state = await escalate(bus, action, { agent: "ended-1" });
      const { grant_id } = (await lee().vote(state, "approve")).body.grant;
      const decided = await agent.decided(state);
      if (result === "revoked") await lee().post(`/v1/grants/${grant_id}/revoke`);
      else if (result !== "lapsed") {
        await agent.redeem(decided, action);
        await agent.post(`/v1/grants/${grant_id}/outcome`, { result });
      }
      bus.clock.jump(5);
    }
    bus.clock.jump(3_600_000);
    await expect
      .poll(() => open("/history?q=480.50").then(() => page.locator(".badge").allInnerTexts()))
      .toEqual(["Ran and succeeded", "Ran and failed", "Revoked: nothing ran", "Lapsed: nothing ran"]);
    await screenshot(page, "history");
  });

  it.each([
    ["revoked", /lee approved it.*Revoked: nothing ran\. Revoked by lee\./s, "Its grant was revoked by lee."],
    ["narrowed", /lee narrowed it.*would come on top of that.*amount\s+300\s+900/s, "narrowed by lee."],
  ])("tells the next reviewer that the same payment was %s", async (how, shown, sent) => {
    const [agent, action, less] = [bus.as("agent:payables-1"), payment(900, how), payment(300, how)];
    const first = await escalate(bus, action);
    const voted = await (how === "revoked"
      ? lee().vote(first, "approve")
      : lee().vote(first, "narrow", { action: less }));
    const decided = await agent.decided(first);
    await (how === "revoked"
      ? lee().post(`/v1/grants/${voted.body.grant.grant_id}/revoke`)
      : agent.redeem(decided, less));
    let again;
    await expect
      .poll(async () => {
        again = await agent.propose(action);
        return again.status;
      })
      .toBe("pending");
    expect(again.verdict.reasons).toEqual(first.verdict.reasons);
    await page.goto(again.escalation.url);
    await sees(page, shown);
    expect(await link("an earlier request").getAttribute("href")).toBe(first.path);
    await screenshot(page, `again-${how}`);
    const inMessages = reasonsOf({ escalation: await stored(bus, again) }).join(" ");
    expect(inMessages).toContain(sent);
    expect(inMessages).not.toContain("esc_");
    await lee().vote(again, "reject");
  });

  it("groups like requests, so that neither a flood nor what waits for others hides the rest", async () => {
    const approved = await escalate(bus, payment(12_480.5, "Nordlicht Druck"));
    await bus.as("reviewer:dana").vote(approved, "approve");
    await open("/");
    await sees(page, /0 for you · 1 for others.*Waiting for others/s);
    expect(await page.locator("main").innerText()).not.toContain("Nothing is waiting");

    const many = await flood("flood-1", 34);
    const command = await escalate(bus, { tool: "Bash", arguments: { command: "npm publish" } }, { agent: "coder" });
    await open("/");
    expect(await paths()).toEqual([...many.slice(0, 5), command, approved].map(({ path }) => path));
    await screenshot(page, "inbox");
    expect(await layoutFaults(page)).toEqual([]);
    await link("See all 34").click();
    await sees(page, "34 for you · page 1 of 2");
    await open("/?agent=flood-1&page=9");
    await sees(page, "Page 2 of 2");

    await link("Clear").click();
    await page.getByLabel("Tool").selectOption("Bash");
    await page.getByRole("searchbox").fill("publish");
    await press(page, "Search");
    await expect.poll(paths).toEqual([command.path]);
    const seq = await page.locator("li[data-seq]").getAttribute("data-seq");
    expect((await (await signedIn(bus, "reviewer:sam")).get(`/inbox/rows?seq=${seq}`)).text).not.toContain("publish");
  });

  it("goes on to the next row after a vote, and back to the same place, by keys too", async () => {
    const many = await flood("flood-2", 35);
    await open("/?agent=flood-2&page=2");
    for (const key of ["j", "j", "j", "k", "Enter"]) await page.keyboard.press(key);
    await page.waitForURL(many[31].escalation.url);
    await pressTwice(page, "Approve");
    await lee().vote(many[32], "reject");
    await screenshot(page, "voted");
    await link("Next request").click();
    await page.waitForURL(many[33].escalation.url);
    await page.getByRole("button", { name: "Approve" }).hover();
    await page.mouse.down({ clickCount: 2 });
    await page.mouse.up({ clickCount: 2 });
    await page.keyboard.press("c");
    await page.keyboard.type("run a check");
    await page.getByLabel("Comment").blur();
    await page.keyboard.press("r");
    expect((await stored(bus, many[33])).votes).toEqual([]);
    await Promise.all([page.waitForURL(/voted/), page.keyboard.press("Enter")]);
    await sees(page, /Rejected by dana.*run a check/s);
    await page.keyboard.press("u");
    await page.waitForURL(/\/\?agent=flood-2&page=2$/);
    expect(await page.evaluate("document.activeElement.pathname")).toBe(many[34].path);

    await page.getByText("Keys", { exact: true }).click();
    await page.getByLabel("Use these keys").uncheck();
    await page.reload();
    await page.keyboard.press("j");
    expect(await page.locator("li a:focus").count()).toBe(0);
  });

  it("shows an arrival and an ending without moving a row", async () => {
    const [first, second] = await flood("live-1", 2);
    await open("/?agent=live-1");
    const before = await rowOf(second).boundingBox();
    await lee().vote(first, "reject");
    const urgent = await escalate(bus, payment(777), { agent: "live-1", expires_in: "20m" });
    await sees(page, /Rejected.*New since you opened this.*777 EUR.*1 new request/s);
    expect(await rowOf(second).boundingBox()).toEqual(before);
    await screenshot(page, "arrival");
    expect(await layoutFaults(page)).toEqual([]);
    await link("Sort into the list").click();
    await expect.poll(paths).toEqual([urgent.path, second.path]);
  });

  it("keeps an amount on one line with its currency on a phone", async () => {
    const state = await escalate(bus, payment(12_345_678.5), { agent: "wide-1" });
    for (const path of ["/?agent=wide-1", state.path]) {
      await open(path);
      for (const width of [320, 350, PHONE.width]) {
        await page.setViewportSize({ ...PHONE, width });
        const lines = await page
          .getByText(/678\.50 EUR$/)
          .first()
          .evaluate((element) => {
            const [range, text] = [document.createRange(), element.lastChild];
            range.setStart(text, text.data.indexOf("12"));
            range.setEnd(text, text.length);
            return range.getClientRects().length;
          });
        expect([path, width, lines]).toEqual([path, width, 1]);
      }
    }
    expect(page.problems).toEqual([]);
  });
});
