import axe from "axe-core";
import { chromium } from "playwright-core";
import { expect } from "vitest";
import { chromiumPath } from "./servers/index.js";

export const PHONE = { width: 390, height: 844 };
const DESKTOP = { width: 1280, height: 800 };

export async function launchBrowser() {
  return chromium.launch({ executablePath: await chromiumPath() });
}

/** A page with cookies of its own. `page.problems` gathers script errors and whatever the content security policy blocks. */
export async function openPage(browser, options = {}) {
  const context = await browser.newContext({
    viewport: DESKTOP,
    locale: "en-GB",
    timezoneId: "Europe/Berlin",
    ...options,
  });
  const page = Object.assign(await context.newPage(), { problems: [] });
  page.on("pageerror", (error) => page.problems.push(error.message));
  page.on(
    "console",
    (message) => /Content Security Policy/i.test(message.text()) && page.problems.push(message.text()),
  );
  return page;
}

export const press = (page, name) => page.getByRole("button", { name, exact: true }).click();

/** Sends a button's form once behind the page's back, as the first half of a double click does, and then presses it. */
export async function pressTwice(page, name) {
  await page.getByRole("button", { name, exact: true }).evaluate(async (button) => {
    await fetch(button.form.action, { method: "POST", body: new URLSearchParams(new FormData(button.form, button)) });
  });
  await press(page, name);
  await page.waitForLoadState();
}

export const sees = (page, text) => expect.poll(() => page.locator("main").innerText()).toMatch(text);

/** If TEST_SCREENSHOTS names a folder, this saves the page there as a desktop and a phone show it. */
export async function screenshot(page, name) {
  if (!process.env.TEST_SCREENSHOTS) return;
  const before = page.viewportSize();
  for (const [device, size] of Object.entries({ desktop: DESKTOP, phone: PHONE })) {
    await page.setViewportSize(size);
    await page.screenshot({ path: `${process.env.TEST_SCREENSHOTS}/${name}-${device}.png`, fullPage: true });
  }
  await page.setViewportSize(before);
}

/** Follows a sign-in link, and presses its button. */
export async function followLink(page, url) {
  await page.goto(url);
  await page.getByRole("button", { name: /^Continue as/ }).click();
  await page.getByRole("navigation", { name: "Main" }).waitFor();
}

/** A new page on which `source`, such as "reviewer:dana", is signed in. */
export async function signedInPage(browser, bus, source, options = {}) {
  const page = await openPage(browser, options);
  await followLink(page, (await bus.as(source).post("/v1/sign-in-links", {})).body.url);
  return page;
}

/** What axe finds wrong with the page as it stands, in light and in dark. */
export async function accessibilityFaults(page) {
  await page.evaluate(axe.source);
  const faults = [];
  // Only colours differ between the two schemes, so the other rules need to run only once.
  const schemes = { dark: { runOnly: ["color-contrast", "link-in-text-block"] }, light: {} };
  for (const [colorScheme, rules] of Object.entries(schemes)) {
    await page.emulateMedia({ colorScheme });
    const options = JSON.stringify({ preload: false, resultTypes: ["violations"], ...rules });
    const { violations } = await page.evaluate(`axe.run(${options})`);
    faults.push(...violations.map(({ id, nodes }) => `${colorScheme}: ${id}: ${nodes[0].html}`));
  }
  return faults;
}

/** The spaced one stands for a font that is wider still, and keeps the check strict where DejaVu Sans isn't installed. */
const FONTS = ["", "--sans: 'DejaVu Sans', sans-serif", "--sans: 'DejaVu Sans', sans-serif; letter-spacing: 0.12em"];

/** By how many pixels the page is wider than its window, at worst, in this machine's font and in wide ones. */
export function sidewaysOverflow(page) {
  return page.evaluate(`Math.max(...${JSON.stringify(FONTS)}.map((font) => {
    const root = document.documentElement;
    root.style.cssText = font;
    const overflow = root.scrollWidth - root.clientWidth;
    root.style.cssText = "";
    return overflow;
  }))`);
}

/** What axe finds wrong with the page on a small phone, and whether it is too wide for one. */
export async function layoutFaults(page) {
  const before = page.viewportSize();
  await page.setViewportSize({ width: 320, height: 640 });
  const [faults, overflow] = [await accessibilityFaults(page), await sidewaysOverflow(page)];
  await page.setViewportSize(before);
  return overflow > 0 ? [...faults, `${overflow} px too wide`] : faults;
}
