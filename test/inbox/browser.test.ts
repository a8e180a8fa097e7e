import { randomUUID } from "node:crypto";
import { afterAll, beforeAll, describe, expect, it } from "vitest";
import {
  accessibilityFaults,
  followLink,
  launchBrowser,
  openPage,
  PHONE,
  press,
  sees,
  sidewaysOverflow,
  signedInPage,
} from "../support/browser.js";
import { mailTo, signInLinkOf } from "../support/mailbox.js";
import { available, mailpit } from "../support/servers/index.js";
import { escalate, officeConfig, payment, startOffice, stored, vendorRequest } from "./office.js";
import { linkFor } from "./visitor.js";

describe.skipIf(!available("chromium") || !available("mailpit"))("in Chromium", () => {
  const domain = `${randomUUID()}.example.com`;
  let bus: Awaited<ReturnType<typeof startOffice>>;
  let browser: Awaited<ReturnType<typeof launchBrowser>>;
  let mail: Awaited<ReturnType<typeof mailpit>>;
  beforeAll(async () => {
    [mail, browser] = await Promise.all([mailpit(), launchBrowser()]);
    bus = await startOffice({
      config: officeConfig(domain),
      services: ["gate", "router", "authorization", "notifier"],
      env: { SMTP_URL: mail.smtpUrl, EMAIL_FROM: "escbus@example.com" },
    });
  });
  afterAll(() => Promise.all([browser.close(), bus.stop()]));

  async function mailed(name, text) {
    const find = async () =>
      (await mailTo(mail.apiUrl, `${name}@${domain}`)).find((each) => `${each.Subject} ${each.Text}`.match(text));
    await expect.poll(find).toBeDefined();
    return find();
  }

  it("takes a payment from a mail to a narrowed grant, with two reviewers", async () => {
    const state = await escalate(bus, payment(5000, "first-payee"));
    const dana = await openPage(browser, { viewport: PHONE });
    await followLink(dana, signInLinkOf(await mailed("dana", "first-payee")));
    await press(dana, "Narrow…");
    await dana.getByLabel("Amount").fill("1,200");
    await press(dana, "Preview");
    await sees(dana, "Write digits only");
    await dana.getByLabel("Amount").fill("1200");
    await press(dana, "Preview");
    await sees(dana, /amount\s+5000\s+1200/);
    expect((await stored(bus, state)).votes).toEqual([]);
    await press(dana, "Narrow and approve");
    await sees(dana, "Needs lee.");

    const lee = await openPage(browser);
    await followLink(lee, signInLinkOf(await mailed("lee", "first-payee")));
    await sees(lee, "Send money: 1200 EUR");
    await press(lee, "Approve");

    const agent = bus.as("agent:payables-1");
    const decided = await agent.decided(state);
    expect(decided).toMatchObject({
      status: "narrowed",
      decision: { by: ["dana", "lee"], action: payment(1200, "first-payee") },
    });
    expect((await agent.redeem(decided, payment(5000, "first-payee"))).body.code).toBe("grant_mismatch");
    expect((await agent.redeem(decided, payment(1200, "first-payee"))).status).toBe(200);
    await sees(dana, "Used, no outcome reported");
    expect([...dana.problems, ...lee.problems]).toEqual([]);
  });

  it("is unmoved by a scanner that fetches and loads every link of a mail", async () => {
    const state = await escalate(bus, payment(200, "scanned-payee"));
    const message = await mailed("dana", "scanned-payee");
    const links = new Set(
      `${message.Text} ${message.HTML}`.match(/http:[^\s"<>]+/g).filter((link) => link.startsWith(bus.url)),
    );
    expect(links).toContain(signInLinkOf(message));
    const scanner = await openPage(browser);
    for (const link of links) {
      await fetch(link, { method: "HEAD" });
      await fetch(link);
      await scanner.goto(link, { waitUntil: "networkidle" });
    }
    expect(await stored(bus, state)).toMatchObject({ status: "pending", votes: [] });
    const dana = await openPage(browser);
    await followLink(dana, signInLinkOf(message));
    expect(dana.url()).toBe(state.escalation.url);
  });

  it("mails a secret only masked, also where the agent repeats it", async () => {
    const action = { tool: "update_password", arguments: { password: "hunter2-hunter2" } };
    const { escalation } = await escalate(bus, action, { justification: "It will be hunter2-hunter2." });
    const message = await mailed("dana", escalation.id);
    expect(message.Text).toContain('"password": "[secret]"');
    expect(JSON.stringify(message)).not.toContain("hunter2");
  });

  it("works with scripts off, from asking for a link to narrowing three arguments", async () => {
    const state = await vendorRequest(bus, "hooli");
    const page = await openPage(browser, { javaScriptEnabled: false });
    await page.goto(state.escalation.url);
    await page.getByLabel("Email address").fill(`lee@${domain}`);
    await press(page, "Email me a link");
    await followLink(page, signInLinkOf(await mailed("lee", /^[^\n]*sign.in/i)));
    await press(page, "Narrow…");
    await page.getByLabel("basic").check();
    await page.getByLabel("Days").fill("14");
    await page.getByLabel("legal").uncheck();
    await press(page, "Preview");
    await press(page, "Change");
    await press(page, "Preview");
    await press(page, "Narrow and approve");
    await sees(page, "Only the narrower action can run.");
    expect((await stored(bus, state)).action.arguments).toEqual({
      vendor: "hooli",
      level: "basic",
      days: 14,
      queues: ["billing", "technical"],
    });
  });

  it("works by keyboard, where Enter in a field approves nothing", async () => {
    const state = await escalate(bus, payment(200));
    const page = await signedInPage(browser, bus, "reviewer:dana");
    const tabTo = async (selector) => {
      for (let presses = 0; presses < 40; presses++) {
        await page.keyboard.press("Tab");
        if (await page.locator(`${selector}:focus-visible`).count()) return;
      }
      throw new Error(`Tab never reaches ${selector}`);
    };
    await tabTo(`a[href="${state.path}"]`);
    await page.keyboard.press("Enter");
    await page.waitForURL(state.escalation.url);
    await tabTo("main summary");
    await page.keyboard.press("Enter");
    await tabTo("input[type=radio]");
    await page.keyboard.press("Enter");
    await tabTo("textarea");
    await page.keyboard.type("Not this month.");
    await tabTo("button[value=reject]");
    await page.keyboard.press("Enter");
    await sees(page, "Rejected by dana.");
    expect((await stored(bus, state)).votes).toMatchObject([{ disposition: "reject", comment: "Not this month." }]);
  });

  it.each([true, false])("sends nothing on Enter in a checkbox, with scripts on: %s", async (javaScriptEnabled) => {
    const state = await vendorRequest(bus, `enter-${javaScriptEnabled}`);
    const page = await signedInPage(browser, bus, "reviewer:dana", { javaScriptEnabled });
    await page.goto(state.escalation.url);
    await page.getByText("Cite a source").click();
    await page.getByRole("checkbox").first().press("Enter");
    await press(page, "Reject");
    await sees(page, "Rejected by dana.");
    expect((await stored(bus, state)).votes.map(({ disposition }) => disposition)).toEqual(["reject"]);
  });

  it("keeps the list up to date, and never swaps the action under a reviewer", async () => {
    const list = await signedInPage(browser, bus, "reviewer:dana");
    const state = await escalate(bus, payment(4000, "live-payee"));
    const page = await list.context().newPage();
    await page.goto(state.escalation.url);
    await bus.as("reviewer:lee").vote(state, "narrow", { action: payment(3000, "live-payee") });
    await sees(list, /3000 EUR.*live-payee/s);
    await sees(page, /This has changed since you opened it\..*4000 EUR/s);
    expect(await page.getByRole("button", { name: "Approve" }).isDisabled()).toBe(true);
  });

  it("passes axe on every page in light and dark, and fits a phone", { timeout: 180_000 }, async () => {
    const long = "W".repeat(400);
    const options = [{ id: "a", label: long, consequence: long }];
    const edit = { file_path: `/${long}`, old_string: "a\nb", new_string: `a\n${long}\u202e` };
    const [vendor, ...others] = [
      await vendorRequest(bus, "umbrella"),
      await escalate(bus, { tool: "Edit", arguments: edit }, { justification: long, agent: "a".repeat(128) }),
      await escalate(bus, { tool: "Bash", arguments: { command: long.repeat(5) } }),
      await escalate(bus, undefined, { question: { situation: long, decision_required: long, options } }),
    ];
    await bus.as("agent:hr-1").propose({ tool: "get_salary", arguments: { id: long } });
    const page = await openPage(browser, { viewport: { width: 320, height: 640 } });
    const check = async (path) => {
      if (path) await page.goto(new URL(path, bus.url).href);
      await page.waitForLoadState();
      expect([page.url(), await accessibilityFaults(page), await sidewaysOverflow(page)]).toEqual([page.url(), [], 0]);
    };
    const link = await linkFor(bus, "reviewer:dana");
    for (const path of ["/sign-in", "/sign-in/sent", "/sign-in/link", link]) await check(path);
    await followLink(page, link);
    for (const path of ["/", "/history", "/history?q=zzz", "/spot-checks", "/escalations/%00"]) await check(path);
    for (const { path } of [...others, vendor]) await check(path);
    await press(page, "Narrow…");
    await page.getByLabel("basic").check();
    await check();
    for (const [button, result] of [
      ["Preview", "Before"],
      ["Narrow and approve", "Not used yet"],
    ]) {
      await press(page, button);
      await sees(page, result);
      await check();
    }
    await page.context().clearCookies();
    await check(link);
    expect(page.problems).toEqual([]);
  });
});
