import { afterAll, beforeAll, describe, expect, it } from "vitest";
import {
  followLink,
  launchBrowser,
  layoutFaults,
  openPage,
  press,
  pressTwice,
  screenshot,
  sees,
  signedInPage,
} from "../support/browser.js";
import { available } from "../support/servers/index.js";
import { escalate, officeConfig, payment, startOffice, stored } from "./office.js";
import { linkFor, visitor } from "./visitor.js";

describe.skipIf(!available("chromium"))("in Chromium", () => {
  let bus: Awaited<ReturnType<typeof startOffice>>;
  let browser: Awaited<ReturnType<typeof launchBrowser>>;
  beforeAll(async () => {
    [bus, browser] = await Promise.all([startOffice(), launchBrowser()]);
  });
  afterAll(() => Promise.all([browser.close(), bus.stop()]));

  const isSignedIn = (page) => page.getByRole("navigation", { name: "Main" }).waitFor();
  async function signOut(page, button) {
    await page.locator(".account summary").click();
    await pressTwice(page, button);
    await page.waitForURL(/sign-in/);
  }

  it("ends a person's unused links when they sign out everywhere", async () => {
    const [unused, dana] = [await linkFor(bus, "reviewer:dana"), await signedInPage(browser, bus, "reviewer:dana")];
    await signOut(dana, "Sign out everywhere");
    await sees(dana, "already signed out");
    await dana.goto(unused);
    await sees(dana, "no longer valid");
    await followLink(dana, await linkFor(bus, "reviewer:dana"));
  });

  it("revives no session or link of a reviewer who is removed and added again", async () => {
    const [unused, sam] = [await linkFor(bus, "reviewer:sam"), await signedInPage(browser, bus, "reviewer:sam")];
    const { reviewers, routes, ...config } = officeConfig();
    await bus.reconfigure({ ...config, reviewers: { ...reviewers, sam: undefined }, routes: routes.slice(1) });
    await bus.reconfigure(officeConfig());
    await sam.reload();
    expect(sam.url()).toBe(`${bus.url}/sign-in`);
    await sam.goto(unused);
    await sees(sam, "no longer valid");
    await followLink(sam, await linkFor(bus, "reviewer:sam"));
  });

  it("spends a link that its owner opens while signed in", async () => {
    const lee = await signedInPage(browser, bus, "reviewer:lee");
    const link = await linkFor(bus, "reviewer:lee", { next: "/history" });
    await lee.goto(link);
    expect(lee.url()).toBe(`${bus.url}/history`);
    await lee.context().clearCookies();
    await lee.goto(link);
    await sees(lee, "This link has been used");
  });

  it("signs in on a second tap whose first answer never arrived, and only that browser", async () => {
    const [page, link] = [await openPage(browser), await linkFor(bus, "reviewer:lee")];
    await page.goto(link);
    await screenshot(page, "sign-in-link");
    const firstTap = visitor(bus);
    for (const { name, value } of await page.context().cookies()) firstTap.cookies.set(name, value);
    expect([(await firstTap.press(link)).status, (await visitor(bus).press(link)).status]).toEqual([303, 410]);
    await press(page, "Continue as lee");
    await isSignedIn(page);
    await signOut(page, "Sign out");
    expect(page.url()).toBe(`${bus.url}/sign-in`);
    expect([(await firstTap.get("/")).status, (await firstTap.press(link)).status]).toEqual([303, 410]);
  });

  it("takes an older tab's form after signing in again, but not under another name", async () => {
    const state = await escalate(bus, payment(200));
    const [page, link] = [await openPage(browser), await linkFor(bus, "reviewer:dana")];
    const older = await page.context().newPage();
    await older.goto(link);
    await followLink(page, link);
    await press(older, "Continue as dana");
    await isSignedIn(older);
    // The page must not learn by itself that its session has ended.
    await older.route("**", (route) => (route.request().resourceType() === "fetch" ? route.abort() : route.continue()));
    await older.goto(bus.url + state.path);
    await followLink(page, await linkFor(bus, "reviewer:lee"));
    await press(older, "Approve");
    await sees(older, "before you signed in under this name");
    await older.goto(bus.url + state.path);
    await signOut(page, "Sign out");
    await followLink(page, await linkFor(bus, "reviewer:lee"));
    await press(older, "Approve");
    await expect.poll(async () => (await stored(bus, state)).decision?.by).toEqual(["lee"]);
  });

  it("says that no link was sent when there is no mail server", async () => {
    const page = await openPage(browser);
    await page.goto(`${bus.url}/sign-in`);
    await sees(page, "no mail server");
    await screenshot(page, "sign-in");
    await page.getByLabel("Email address").fill("dana@example.com");
    await pressTwice(page, "Email me a link");
    await sees(page, "No link was sent");
    await screenshot(page, "sign-in-no-mail");
  });

  it("answers a wrong address with a page, and a program with a problem document", async () => {
    const page = await openPage(browser);
    for (const [path, status] of Object.entries({ "/%zz": 400, "/dashbord": 404 })) {
      expect((await page.goto(bus.url + path)).status()).toBe(status);
      await sees(page, "There is no page at this address.");
    }
    await screenshot(page, "not-found");
    const headers = { accept: "text/html, */*", authorization: `Bearer ${bus.key("agent:a")}` };
    expect((await (await fetch(`${bus.url}/dashbord`, { headers })).json()).code).toBe("not_found");
  });

  it("keeps a spot check from the agent's owner, and shows what a colleague found wrong", async () => {
    const [dana, lee] = await Promise.all(
      ["dana", "lee"].map((name) => signedInPage(browser, bus, `reviewer:${name}`)),
    );
    await lee.goto(`${bus.url}/spot-checks/wrong`);
    await sees(lee, "None found wrong");
    await screenshot(lee, "found-wrong-empty");
    await bus.as("agent:danas-assistant").propose({ tool: "get_salary", arguments: { id: "ceo" } });
    const open = async () => (await bus.as("reviewer:lee").get("/v1/spot-checks")).body.items;
    await expect.poll(open).toHaveLength(1);
    await dana.goto(`${bus.url}/spot-checks`);
    await sees(dana, "Nothing to check");
    await screenshot(dana, "spot-checks-empty");
    const refused = await bus
      .as("reviewer:dana")
      .post(`/v1/spot-checks/${(await open())[0].id}/finding`, { finding: "right" });
    expect(refused.body.detail).toContain("since you own the agent");

    await lee.goto(`${bus.url}/spot-checks`);
    await screenshot(lee, "spot-checks");
    await lee.getByLabel("Comment").fill("Not <b>its</b> business.\nTell Dana.");
    await pressTwice(lee, "Wrong to permit");
    await sees(lee, "Your finding is recorded.");
    expect(await bus.events("spot-check-marked")).toHaveLength(1);
    await lee.getByRole("link", { name: "See those found wrong" }).click();
    await sees(lee, /lee found it wrong to permit.*Not <b>its<\/b> business.\nTell Dana./s);
    await screenshot(lee, "found-wrong");
    expect(await layoutFaults(lee)).toEqual([]);
  });
});
