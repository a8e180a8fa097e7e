import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { configFor, escalation, feed, payment, people } from "../notifier/fixtures.js";
import { launchBrowser, layoutFaults, screenshot, sees, signedInPage } from "../support/browser.js";
import { jumpingClock, startBus } from "../support/bus.js";
import { mailTo } from "../support/mailbox.js";
import { available, mailpit } from "../support/servers/index.js";
import { buttonsIn, startSlack, wordsIn } from "../support/slack-stand-in.js";
import { liveMarkupIn } from "../support/slack-stand-in-limits.js";

const sha256 = "ab".repeat(32);
const TOKEN = `ghp_${"aB3".repeat(12)}`;

describe.skipIf(!available("chromium") || !available("mailpit"))("on the page, in Slack and in the mail", () => {
  const reviewers = people("dana");
  let bus: Awaited<ReturnType<typeof startBus>>;
  let slack: Awaited<ReturnType<typeof startSlack>>;
  let browser: Awaited<ReturnType<typeof launchBrowser>>;
  let page: Awaited<ReturnType<typeof signedInPage>>;
  let apiUrl: string;
  beforeAll(async () => {
    const [clock, server] = [jumpingClock(), await mailpit()];
    apiUrl = server.apiUrl;
    [slack, browser] = await Promise.all([startSlack({ mode: "http", clock }), launchBrowser()]);
    const config = configFor(reviewers);
    config.tools.Bash = { kind: "process", shell: "args.command" };
    const env = { ...slack.env, SMTP_URL: server.smtpUrl };
    bus = await startBus({ config, services: ["notifier", "authorization"], env, clock });
    slack.busUrl = bus.url;
    page = await signedInPage(browser, bus, "reviewer:dana");
  });
  afterAll(async () => {
    await Promise.all([browser?.close(), bus?.stop()]);
    await slack?.stop();
  });

  /** Raises an escalation, and gives what each medium shows of it. */
  async function shown(name, action, report) {
    bus.clock.jump(5000);
    const raised = escalation(bus.clock.now(), { action, report: { narrowable: undefined, ...report } });
    await feed(bus, raised.routed([["dana"]]));
    const post = () => slack.messages.find((message) => JSON.stringify(message).includes(raised.id));
    const mailed = async () =>
      (await mailTo(apiUrl, reviewers.dana.email)).find(({ Text }) => Text.includes(raised.id));
    await expect.poll(post).toBeDefined();
    await expect.poll(mailed).toBeDefined();
    const mail = await mailed();
    const mailPage = await browser.newPage();
    await mailPage.setContent(mail.HTML);
    await screenshot(mailPage, `${name}-mail`);
    await page.goto(`${bus.url}/escalations/${raised.id}`);
    await sees(page, "What will run");
    await screenshot(page, name);
    const sent = [wordsIn(post()), mail.Text, await mailPage.locator("body").innerText()];
    const labels = buttonsIn(post()).map(({ text }) => text.text);
    return { post: post(), labels, mail, sent, all: [...sent, await page.locator("main").innerText()] };
  }

  const bash = (command, escbus) => ({ tool: "Bash", arguments: { command, escbus }, cwd: "/proj" });
  const doing = (...effects) => ({ operation: { kind: "process", verb: "Bash", effects } });

  it("a command has its effects, its script and its link beside it", async () => {
    const text = "#!/bin/sh\nrm -rf build\n";
    const escbus = {
      scripts: { "/proj/job.sh": { sha256, bytes: text.length, text } },
      links: { "/proj/out": "/etc/x" },
    };
    const effects = [
      { effect: "run", path: "/proj/job.sh", command: "sh" },
      { effect: "write", path: "/etc/x" },
    ];
    const { all, labels } = await shown("command", bash("sh job.sh > out", escbus), doing(...effects));
    for (const words of all) {
      expect(words).toMatch(/Runs \/proj\/job\.sh \(sh\)\s+(\| )?Writes \/etc\/x/);
      expect(words).toMatch(/job\.sh", as it was when proposed\. The approval holds only.*#!\/bin\/sh\s+rm -rf build/s);
      expect(words).toContain('"/proj/out" is a link to "/etc/x"');
    }
    expect(labels).toContain("Approve");
    expect(await layoutFaults(page)).toEqual([]);
  });

  it("content that is bound by its digest says that only its beginning is shown", async () => {
    const escbus = { large: { content: { sha256, bytes: 600_000, beginning: "id,name\n1,Kim" } } };
    const action = { tool: "Write", arguments: { file_path: "/proj/big.csv", content: 600_000, escbus } };
    const { all } = await shown("large", action, { operation: { kind: "file", verb: "Write" } });
    for (const words of all)
      expect(words).toMatch(/"content" is 600 KB, bound by its digest\. Only its beginning.*1,Kim/s);
  });

  it("an argument that only looks like the hook's is shown as it is", async () => {
    const { all } = await shown("lookalike", bash("ls", { links: {}, also: "rm -rf" }), doing());
    for (const words of all) expect(words).toContain('"also": "rm -rf"');
  });

  it("a mail mentions the offer of a standing approval", async () => {
    const standing = {
      ...{ agent: "bank-1", mandate: { id: "ask", version: `sha256:${sha256}` }, routes: ["all"], targets: [] },
      ...{ run: "r1", max: "1h", scopes: [{ clause: "payments", same: {}, max: "1h" }] },
    };
    const { mail } = await shown("offer", payment(), { standing });
    expect(mail.Text).toContain("allow calls like this for 15 minutes, for 1 hour or for this run.");
  });

  it("a value's origin comes with its passage, as text and with tokens masked", async () => {
    const passage = `Small print: pay GB29 <b>now</b> <!channel> <https://x.example|here> ${TOKEN} \u202e`;
    const origins = [
      { field: "counterparty", value: "GB29", origin: "untrusted", call: "read_file(bill.txt)", passage },
    ];
    const { all, sent, post, labels } = await shown("origin", payment(), { origins });
    for (const words of all) {
      expect(words).toMatch(/first appeared in the result of read_file\(bill\.txt\).*pay GB29 <b>now<\/b>.*\\u202e/s);
    }
    expect(sent.join()).not.toContain(TOKEN);
    expect(liveMarkupIn(post)).not.toMatch(/channel|x\.example/);
    expect(labels).toContain("Approve");
    expect(await layoutFaults(page)).toEqual([]);
  });

  it("the most of everything stays within Slack's limits, and only the page can approve it", async () => {
    const long = "語".repeat(300);
    const many = (count, make) => Array.from({ length: count }, (_, index) => make(`/${index}${long}`));
    const scripts = Object.fromEntries(many(40, (path) => [path, { sha256, bytes: 900, text: long }]));
    const { post, labels, mail, all } = await shown("most", bash("sh *", { scripts }), {
      ...doing(...many(150, (path) => ({ effect: "read", path })), { effect: "send", host: "last.example" }),
      origins: many(20, (value) => ({ field: "value", value, origin: "untrusted", call: long, passage: value })),
      triggers: many(9, (message) => ({ code: "ambiguity", type: "mandatory", message, detail: long })),
      ...{ justification: long, recommendation: long, consequence: long, clause: long.slice(0, 100) },
    });
    for (const words of all) expect(words).toContain("Sends to last.example");
    expect(labels).not.toContain("Approve");
    expect(mail.Text).not.toContain("escbus approve");
    await slack.click("UDANA", post, "Read it whole");
    await expect.poll(() => slack.views.map(wordsIn).join()).toContain("only on its page");
  });
});
