import { randomUUID } from "node:crypto";
import { expect, it } from "vitest";
import { escalate, officeConfig, payment, stored } from "../inbox/office.js";
import { followLink, launchBrowser, openPage, PHONE, press, pressTwice, screenshot, sees } from "../support/browser.js";
import { clusterEnv, startBus } from "../support/bus.js";
import { mailTo, signInLinkOf } from "../support/mailbox.js";
import { available, freePort, mailpit } from "../support/servers/index.js";
import { startProxy } from "../support/servers/proxy.js";

const missing = !["kafka", "postgres", "nginx", "mailpit", "chromium"].every((name) => available(name));

it.skipIf(missing)(
  "signs in and votes over https, through the proxy, on two replicas",
  { timeout: 180_000 },
  async ({ onTestFinished }) => {
    const domain = `${randomUUID()}.example.com`;
    const [cluster, mail, port, browser] = await Promise.all([clusterEnv(), mailpit(), freePort(), launchBrowser()]);
    const url = `https://127.0.0.1:${port}`;
    const env = { ...cluster, ESCBUS_PUBLIC_URL: url, SMTP_URL: mail.smtpUrl, EMAIL_FROM: "escbus@example.com" };
    const start = (...services) => startBus({ config: officeConfig(domain), mode: "given", env, services });
    const replicas = await Promise.all([start("authorization", "gate", "router"), start("authorization", "notifier")]);
    const [bus] = replicas;
    const proxy = await startProxy(
      { gate: [bus.url], authorization: replicas.map((each) => each.url) },
      { httpsPort: port },
    );
    onTestFinished(() => Promise.all([browser.close(), proxy.stop(), ...replicas.map((each) => each.stop())]));
    const newPage = () => openPage(browser, { ignoreHTTPSErrors: true, viewport: PHONE });
    async function mailedLink(name, text) {
      const find = async () => (await mailTo(mail.apiUrl, `${name}@${domain}`)).find(({ Text }) => Text.includes(text));
      await expect.poll(find, { timeout: 60_000 }).toBeDefined();
      return signInLinkOf(await find());
    }
    async function askForLink(page, email) {
      await page.goto(`${url}/sign-in`);
      await page.getByLabel("Email address").fill(email);
      await press(page, "Email me a link");
      await page.waitForURL(/sent/);
      return page.locator("main").innerText();
    }

    const [dana, lee] = [await newPage(), await newPage()];
    const answers = [];
    for (const email of [`nobody@${domain}`, `dana@${domain}`]) {
      answers.push([await askForLink(dana, email), await askForLink(dana, email)]);
    }
    expect(answers[0]).toEqual([
      expect.stringContaining("Check your mail"),
      expect.stringContaining("No second link was sent"),
    ]);
    expect(answers[1]).toEqual(answers[0]);
    await screenshot(dana, "sign-in-again");
    await dana.goto(await mailedLink("dana", "/sign-in/link"));
    await pressTwice(dana, "Continue as dana");
    await dana.getByRole("navigation", { name: "Main" }).waitFor();
    const session = (await dana.context().cookies()).find(({ name }) => name === "__Host-escbus_session");
    expect(session).toMatchObject({ secure: true, httpOnly: true });

    const state = await escalate(bus, payment(5000, "first-payee"));
    await dana.goto(url + state.path);
    await press(dana, "Approve");
    await expect.poll(async () => (await stored(bus, state)).votes).toHaveLength(1);
    await followLink(lee, await mailedLink("lee", "first-payee"));
    await pressTwice(lee, "Approve");
    expect(await bus.as("agent:payables-1").decided(state)).toMatchObject({
      status: "approved",
      decision: { by: ["dana", "lee"] },
    });

    const unused = await mailedLink("dana", "first-payee");
    await dana.locator(".account summary").click();
    await press(dana, "Sign out everywhere");
    await dana.waitForURL(/sign-in/);
    await dana.goto(unused);
    await sees(dana, "no longer valid");
    for (const replica of replicas) {
      const { status } = await fetch(replica.url, {
        headers: { cookie: `${session.name}=${session.value}` },
        redirect: "manual",
      });
      expect([status, (await fetch(unused.replace(url, replica.url))).status]).toEqual([303, 410]);
    }
    expect([...dana.problems, ...lee.problems]).toEqual([]);
  },
);
