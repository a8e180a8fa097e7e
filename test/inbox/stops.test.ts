import { writeFileSync } from "node:fs";
import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { launchBrowser, layoutFaults, press, pressTwice, screenshot, sees, signedInPage } from "../support/browser.js";
import { available } from "../support/servers/index.js";
import { escalate, officeConfig, payment, startOffice } from "./office.js";
import { signedIn, visitor } from "./visitor.js";

describe.skipIf(!available("chromium"))("stopping agents, in Chromium", () => {
  let bus: Awaited<ReturnType<typeof startOffice>>;
  let browser: Awaited<ReturnType<typeof launchBrowser>>;
  let page: Awaited<ReturnType<typeof signedInPage>>;
  beforeAll(async () => {
    const services = ["gate", "router", "authorization", "analytics"];
    [bus, browser] = await Promise.all([startOffice({ services }), launchBrowser()]);
    page = await signedInPage(browser, bus, "operator:ops");
  });
  afterAll(() => Promise.all([browser.close(), bus.stop()]));

  const reads = async (agent) =>
    (await bus.as(`agent:${agent}`).propose({ tool: "get_invoice", arguments: { id: "1" } })).status;

  it("stops one agent from its escalation, says so on every page, and lifts it", async () => {
    const state = await escalate(bus, payment(200));
    const reviewing = await signedInPage(browser, bus, "reviewer:dana");
    await reviewing.goto(state.escalation.url);
    await page.goto(state.escalation.url);
    await page.getByRole("link", { name: "Stop this agent" }).click();
    await sees(page, "No agent is stopped.");
    await screenshot(page, "stops-empty");
    await press(page, "Stop");
    await sees(page, "Nothing was stopped. This must say why");
    await page.getByLabel("Reason").fill("It pays <b>twice</b>.");
    await pressTwice(page, "Stop");
    await page.getByRole("button", { name: "Lift this stop" }).waitFor();
    expect([await reads("payables-1"), await reads("other")]).toEqual(["denied", "permitted"]);
    await screenshot(page, "stops");
    expect(await layoutFaults(page)).toEqual([]);

    const banner = "payables-1 is stopped, by operator ops: It pays <b>twice</b>.";
    await sees(reviewing, `${banner}\n\nNothing of payables-1 runs`);
    await screenshot(reviewing, "stopped-escalation");
    for (const path of ["/", "/history", "/spot-checks", "/dashboard", "/escalations/none"]) {
      await page.goto(`${bus.url}${path}`);
      await sees(page, banner);
    }
    expect((await visitor(bus).get("/sign-in")).html).not.toContain("stopped");

    await page.getByRole("link", { name: "See or lift stops" }).click();
    await pressTwice(page, "Lift this stop");
    await sees(page, /The stop is lifted\..*No agent is stopped\./s);
    expect(await reads("payables-1")).toBe("permitted");
    await expect.poll(() => reviewing.locator("#alerts").innerText()).toBe("");
  });

  it("lets nobody but an operator stop or lift", async () => {
    for (const source of ["reviewer:dana", "auditor:kim"]) {
      const person = await signedIn(bus, source);
      const tries = [person.get("/stops"), person.post("/stops/set", { all: "yes", reason: "No." })];
      expect((await Promise.all(tries)).map(({ status }) => status)).toEqual([403, 403]);
    }
  });

  it("says that a configuration was refused, and stops all agents meanwhile with scripts off", async () => {
    writeFileSync(bus.configPath, JSON.stringify({ ...officeConfig(), mandtes: [] }));
    const dana = await signedIn(bus, "reviewer:dana");
    await expect.poll(async () => (await dana.get("/")).text).toContain("A change to the configuration was refused");
    expect((await dana.get("/")).html).not.toContain("mandtes");

    const plain = await signedInPage(browser, bus, "operator:ops", { javaScriptEnabled: false });
    await plain.goto(`${bus.url}/stops`);
    await plain.getByLabel("Reason").fill("An incident.");
    await press(plain, "Stop all agents");
    await sees(plain, "All agents are stopped");
    expect(await reads("anyone")).toBe("denied");
    await page.goto(`${bus.url}/dashboard`);
    await sees(page, /All agents are stopped.*was refused.*mandtes/s);
    await screenshot(page, "dashboard-alerts");
    expect(await layoutFaults(page)).toEqual([]);
  });
});
