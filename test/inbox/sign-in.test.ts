import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { keyIdOf } from "../../platform/keys/keyring.js";
import { Seals } from "../../platform/keys/seals.js";
import { signInUrl } from "../../platform/keys/sign-in-link.js";
import { TEST_SECRET } from "../support/bus.js";
import { escbus } from "../support/cli.js";
import { escalate, officeConfig, payment, startOffice, stored } from "./office.js";
import { linkFor, signedIn, visitor } from "./visitor.js";

const MINUTE_MS = 60_000;

let bus: Awaited<ReturnType<typeof startOffice>>;
beforeAll(async () => {
  bus = await startOffice({ env: { SMTP_URL: "smtp://127.0.0.1" } });
});
afterAll(() => bus.stop());

const inboxStatus = async (person) => (await person.get("/")).status;

describe("a sign-in link", () => {
  it("signs in one of several who press it at once, and goes on to its page", async () => {
    const link = await linkFor(bus, "reviewer:dana", { next: "/history" });
    const presses = await Promise.all([1, 2, 3, 4].map(() => visitor(bus).press(link)));
    expect(presses.map(({ status, location }) => `${status} ${location}`).sort()).toEqual([
      "303 /history",
      "410 null",
      "410 null",
      "410 null",
    ]);
  });

  it("is not used up by someone who is signed in as another person", async () => {
    const link = await linkFor(bus, "reviewer:dana", { next: "/history" });
    expect((await (await signedIn(bus, "reviewer:lee")).get(link)).text).toContain("Continue as dana");
    expect((await visitor(bus).press(link)).status).toBe(303);
  });

  it("can be pressed again by its own browser for a moment only", async () => {
    const [link, phone] = [await linkFor(bus, "reviewer:dana"), visitor(bus)];
    const tapWithNoAnswer = async () => {
      const { status } = await phone.press(link);
      phone.cookies.delete("escbus_session");
      return status;
    };
    expect([await tapWithNoAnswer(), await tapWithNoAnswer()]).toEqual([303, 303]);
    bus.clock.jump(2 * MINUTE_MS);
    expect(await tapWithNoAnswer()).toBe(410);
  });

  it("works without its time of issue, as an older release made it, until a sign-out everywhere", async () => {
    const expiresAt = new Date(bus.clock.now().getTime() + MINUTE_MS);
    const [first, second] = ["1", "2"].map((id) =>
      signInUrl(new Seals([TEST_SECRET]), bus.url, { id, role: "auditor", name: "old" }, expiresAt),
    );
    const person = visitor(bus);
    expect((await person.press(first)).status).toBe(303);
    await person.post("/sign-out", { everywhere: "yes" });
    expect((await person.press(second)).status).toBe(410);
  });

  it("offers a new mail once it is spent", async () => {
    const link = await linkFor(bus, "reviewer:sam", { next: "/history" });
    await visitor(bus).press(link);
    const late = visitor(bus);
    expect((await late.get(link)).text).toContain("Email me a new link");
    await late.post("/sign-in", { token: new URL(link).searchParams.get("token") });
    await expect
      .poll(async () => (await bus.events("sign-in-requested")).map(({ data }) => data))
      .toContainEqual({ reviewer: "sam", link_id: expect.any(String), next: "/history" });
  });

  it("is refused when cut short or late", async () => {
    const link = await linkFor(bus, "reviewer:dana");
    expect((await visitor(bus).press(link.slice(0, -1))).status).toBe(410);
    bus.clock.jump(11 * MINUTE_MS);
    expect((await visitor(bus).press(link)).status).toBe(410);
  });

  it("is for people in the configuration only", async () => {
    const codeFor = async (source) => (await bus.as(source).post("/v1/sign-in-links", {})).body.code;
    expect([await codeFor("agent:a"), await codeFor("reviewer:nobody")]).toEqual(["forbidden", "not_a_reviewer"]);
  });

  it.each(["//example.com", "/\\example.com", "https://example.com", "/\t/example.com"])(
    "never leads on to %j",
    async (next) => {
      expect((await bus.as("reviewer:dana").post("/v1/sign-in-links", { next })).status).toBe(400);
      const dana = await signedIn(bus, "reviewer:dana");
      expect((await dana.get(`/sign-in?${new URLSearchParams({ next })}`)).location).toBe("/");
    },
  );
});

it("answers a known and an unknown address alike, and asks for one mail a minute", async () => {
  const asked = async () =>
    (await bus.events("sign-in-requested")).map(({ data }) => data.reviewer).filter((name) => name !== "sam");
  const ask = async (email) => (await visitor(bus).post("/sign-in", { email })).location;
  for (const email of [" Lee@Example.com ", "lee@example.com", "nobody@example.com", "\0", "dana@example.com"]) {
    expect(await ask(email)).toBe("/sign-in/sent");
  }
  await expect.poll(asked).toEqual(["lee", "dana"]);
  bus.clock.jump(MINUTE_MS);
  await ask("lee@example.com");
  await expect.poll(asked).toEqual(["lee", "dana", "lee"]);
});

describe("a session", () => {
  it("is asked for on every page, which is remembered", async () => {
    expect((await visitor(bus).get("/")).location).toBe("/sign-in");
    expect((await visitor(bus).get("/escalations/esc_1")).location).toBe("/sign-in?next=%2Fescalations%2Fesc_1");
  });

  it("is kept from scripts and from other sites' forms", async () => {
    const { headers } = await visitor(bus).press(await linkFor(bus, "reviewer:dana"));
    expect(headers.get("set-cookie")).toMatch(
      /^escbus_session=[\w.-]+; Max-Age=43200; Path=\/; HttpOnly; SameSite=Lax$/,
    );
  });

  it("ends at sign-out, also for a copy of its cookie, and leaves the person's others", async () => {
    const [laptop, phone, copy] = [
      await signedIn(bus, "reviewer:dana"),
      await signedIn(bus, "reviewer:dana"),
      visitor(bus),
    ];
    copy.cookies.set("escbus_session", laptop.cookies.get("escbus_session"));
    expect(await inboxStatus(copy)).toBe(200);
    await laptop.post("/sign-out");
    expect(await Promise.all([laptop, copy, phone].map(inboxStatus))).toEqual([303, 303, 200]);
    await (await signedIn(bus, "reviewer:dana")).post("/sign-out", { everywhere: "yes" });
    expect(await inboxStatus(phone)).toBe(303);
  });

  it("begins with escbus login and ends with escbus logout, which only an operator may do for another", async () => {
    const run = (source, ...args) => escbus(args, { env: { ESCBUS_URL: bus.url, ESCBUS_KEY: bus.key(source) } });
    const lee = visitor(bus);
    await lee.press((await run("reviewer:lee", "login")).stdout.trim());
    expect(await run("reviewer:dana", "logout", "reviewer:lee")).toEqual({
      ...{ code: 1, stdout: "" },
      stderr: "Only an operator can end someone else's sessions. (forbidden)\n",
    });
    expect(await inboxStatus(lee)).toBe(200);
    expect((await run("operator:ops", "logout", "reviewer:lee")).code).toBe(0);
    expect(await inboxStatus(lee)).toBe(303);
    expect(await inboxStatus(await signedIn(bus, "reviewer:lee"))).toBe(200);
  });

  it("ends when its key is revoked or its reviewer is removed", async () => {
    const people = await Promise.all(
      ["auditor:ann", "reviewer:sam", "reviewer:dana"].map((source) => signedIn(bus, source)),
    );
    const {
      reviewers: { sam: _, ...reviewers },
      routes,
      ...config
    } = officeConfig();
    await bus.reconfigure({
      ...config,
      reviewers,
      routes: routes.slice(1),
      revoked_keys: [keyIdOf(bus.key("auditor:ann"))],
    });
    expect(await Promise.all(people.map(inboxStatus))).toEqual([303, 303, 200]);
    await bus.reconfigure(officeConfig());
  });

  it("ends after twelve hours, and a form sent then says that nothing was changed", async () => {
    const dana = await signedIn(bus, "reviewer:dana");
    bus.clock.jump(12 * 60 * MINUTE_MS);
    const { location } = await dana.post("/escalations/esc_1/vote");
    expect(location).toBe("/sign-in?next=%2Fescalations%2Fesc_1&unsent=1");
    expect((await dana.get(location)).text).toContain("Your session had ended, so nothing was changed.");
  });
});

it("takes a vote only from this person's own form", async () => {
  const state = await escalate(bus, payment(200));
  const [dana, lee] = [await signedIn(bus, "reviewer:dana"), await signedIn(bus, "reviewer:lee")];
  const vote = async (fields, headers) =>
    (await dana.post(`${state.path}/vote`, { disposition: "approve", digest: state.digest, ...fields }, headers))
      .status;
  expect(await vote({ csrf: "" })).toBe(403);
  expect(await vote({ csrf: await lee.token() })).toBe(403);
  expect(await vote({}, { "sec-fetch-site": "same-site" })).toBe(403);
  expect((await stored(bus, state)).votes).toEqual([]);
  expect(await vote({})).toBe(303);
});

it("signs nobody in from a form that their own browser did not load", async () => {
  const token = new URL(await linkFor(bus, "reviewer:dana")).searchParams.get("token");
  expect((await visitor(bus).post("/sign-in/link", { token, csrf: await visitor(bus).token() })).status).toBe(403);
});

it("forbids framing, caching and inline code on every kind of answer", async () => {
  const dana = await signedIn(bus, "reviewer:dana");
  const tooLarge = await visitor(bus).post("/sign-in", { email: "a".repeat(9000) });
  expect([tooLarge.status, tooLarge.text]).toEqual([413, expect.stringContaining("larger than 8 KiB")]);
  for (const { headers } of [
    tooLarge,
    await dana.get("/"),
    await dana.get("/escalations/%00"),
    await visitor(bus).get("/"),
  ]) {
    expect(headers.get("content-security-policy")).toBe(
      "default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self'; connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    );
    expect([headers.get("x-frame-options"), headers.get("cache-control")]).toEqual(["DENY", "no-store"]);
  }
});
