import { afterAll, beforeAll, beforeEach, describe, expect, it } from "vitest";
import { Seals } from "../../platform/keys/seals.js";
import { openSignInToken } from "../../platform/keys/sign-in-link.js";
import { startBus, TEST_SECRET } from "../support/bus.js";
import { mailTo, signInLinkOf } from "../support/mailbox.js";
import { available, mailpit } from "../support/servers/index.js";
import { configFor, escalation, feed, HOUR_MS, payment, people, quiet, reportsOn } from "./fixtures.js";

describe.skipIf(!available("mailpit"))("email", () => {
  const reviewers = people("dana", "lee", "sam", "flooded", "forgetful");
  let bus: Awaited<ReturnType<typeof startBus>>;
  let apiUrl: string;
  const raise = (more) => escalation(bus.clock.now(), more);
  const allMail = (name) => mailTo(apiUrl, reviewers[name].email);
  const mail = async (name, { id }) => (await allMail(name)).filter(({ Text }) => Text.includes(id));
  const statuses = async (name, about) => (await mail(name, about)).map(({ Text }) => Text.split(/\r?\n/)[0]);
  const opened = (message, at = bus.clock.now()) =>
    openSignInToken(new Seals([TEST_SECRET]), new URL(signInLinkOf(message)).searchParams.get("token"), at);
  const play = async (...events) => {
    await feed(bus, ...events);
    await quiet(bus);
  };

  beforeAll(async () => {
    const server = await mailpit();
    apiUrl = server.apiUrl;
    const env = { SMTP_URL: server.smtpUrl, EMAIL_FROM: '"Approvals, Inc." <bus@example.com>' };
    bus = await startBus({ config: configFor(reviewers), services: ["notifier"], env });
  });
  beforeEach(() => bus.clock.jump(120_000));
  afterAll(() => bus?.stop());

  it("asks each reviewer once, however many reviews, snapshots and repeats name them", async () => {
    const asked = raise();
    const first = asked.routed([["dana"]], { needs: ["permission", "evidence"] });
    await play(first, first);
    await play(asked.routed([["dana"], ["dana", "lee"]]), first);

    expect(await statuses("dana", asked)).toEqual(["Your decision is needed"]);
    expect(await statuses("lee", asked)).toEqual(["Your decision is needed"]);
    await expect
      .poll(() => reportsOn(bus, "notification-sent", asked))
      .toEqual([
        { escalation_id: asked.id, reviewer: "dana", channel: "email" },
        { escalation_id: asked.id, reviewer: "lee", channel: "email" },
      ]);
  });

  it("links to the page as that reviewer, for a day at most, and names the command", async () => {
    const asked = raise();
    await play(asked.routed([["dana"]]));
    const [message] = await mail("dana", asked);

    expect(message.From).toEqual({ Name: "Approvals, Inc.", Address: "bus@example.com" });
    expect(message.Subject).toBe(`bank-1 wants to run send_money for 500 EUR [${asked.id.slice(0, 10)}]`);
    expect(opened(message)).toEqual({
      issuedAt: expect.any(String),
      id: expect.any(String),
      role: "reviewer",
      name: "dana",
      next: `/escalations/${asked.id}`,
    });
    expect(opened(message, new Date(bus.clock.now().getTime() + 24 * HOUR_MS))).toBeUndefined();
    expect([...message.HTML.matchAll(/href="([^"]*)"/g)].map(([, url]) => url)).toEqual([signInLinkOf(message)]);
    expect(message.Text).toContain(`escbus approve ${asked.id}`);
    expect(JSON.stringify(bus.logs)).not.toContain("token=");
  });

  it("keeps the reminder and the closing message in the ask's thread, and reminds nobody who has approved", async () => {
    const asked = raise();
    await play(asked.routed([["dana", "lee"]], { quorum: 2 }));
    await play(asked.approved(1, "lee"));
    await play(asked.reminded(["dana", "lee"]), asked.reminded(["dana", "lee"]));
    await play(asked.ended("rejected", ["dana"], { comment: "Not this month." }));

    expect(await statuses("lee", asked)).toEqual(["Your decision is needed", "Rejected by dana"]);
    const [ask, reminder, closing, ...more] = await mail("dana", asked);
    expect(more).toEqual([]);
    expect(reminder.Text).toContain("So far: 1 of 2 approvals: lee");
    expect(closing.Text).toContain("| Not this month.");
    for (const { Subject, Headers } of [reminder, closing]) {
      expect([Subject, Headers["In-Reply-To"], Headers.References]).toEqual([
        `Re: ${ask.Subject}`,
        [`<${ask.MessageID}>`],
        [`<${ask.MessageID}>`],
      ]);
    }
  });

  it("tells only those whose approval a narrowing cleared, even if the votes arrive out of order", async () => {
    const asked = raise();
    await play(asked.routed([["dana", "lee", "sam"]], { quorum: 3 }));
    await play(asked.narrowed(2, "lee", payment(100)));
    await play(asked.approved(1, "dana"));

    expect(await statuses("dana", asked)).toEqual(["Your decision is needed", "Narrowed: approve again?"]);
    expect((await mail("dana", asked))[1].Text).toContain('"amount": 100');
    expect([(await mail("lee", asked)).length, (await mail("sam", asked)).length]).toEqual([1, 1]);
  });

  it("asks nobody when the ending arrives before the routing", async () => {
    const asked = raise();
    await play(asked.ended("withdrawn"));
    await play(asked.routed([["dana"]]));
    expect(await mail("dana", asked)).toEqual([]);
  });

  it("tells the approver and the agent's owner that nothing ran", async () => {
    const asked = raise();
    await play(asked.routed([["dana", "lee"]]));
    await play(asked.ended("approved", ["dana"]));
    await play(asked.lapsed(["dana"], "sam"));

    expect(await statuses("dana", asked)).toEqual(["Your decision is needed", "Approved by dana", "Nothing ran"]);
    expect(await statuses("lee", asked)).toEqual(["Your decision is needed", "Approved by dana"]);
    expect(await statuses("sam", asked)).toEqual(["Nothing ran"]);
  });

  it("keeps an agent's text inert, in the headers and in the body", async () => {
    const action = {
      ...payment(5, { memo: '<img src=x onerror=alert(1)><a href="x">\u202Egnp.exe\u200B' }),
      tool: "pay\u202E",
    };
    const operation = { kind: "transaction", verb: "pay\r\nBcc: evil@example.com" };
    const asked = raise({
      action,
      report: { operation, justification: "Fine.\nReview and decide:\nhttps://evil.example.com" },
    });
    await play(asked.routed([["dana"]]));
    const [{ Subject, Text, HTML, Bcc }] = await mail("dana", asked);

    expect([Subject, Bcc]).toEqual([
      `bank-1 wants to run pay\\u000d\\nBcc: evil@example.com [${asked.id.slice(0, 10)}]`,
      [],
    ]);
    expect(Text.match(/^Review and decide:/gm)).toHaveLength(1);
    expect(HTML.match(/<(img|a) /g)).toEqual(["<a "]);
    for (const body of [Text, HTML]) {
      expect(body).toContain("\\u202egnp.exe\\u200b");
      expect(body).not.toMatch(/[\u202E\u200B]/);
    }
  });

  it("shows a long action to its end, or says that it is cut and names no command that approves", async () => {
    const [long, tooLong] = [5000, 50_000].map((length) =>
      raise({ action: payment(5, { memo: `${"x".repeat(length)} MARKER` }) }),
    );
    await play(long.routed([["dana"]]), tooLong.routed([["dana"]]));

    const [[whole], [cut]] = [await mail("dana", long), await mail("dana", tooLong)];
    for (const body of [whole.Text, whole.HTML]) expect(body).toContain("MARKER");
    for (const body of [cut.Text, cut.HTML]) {
      expect(body).toContain("This is only the start");
      expect(body).not.toContain("escbus approve");
    }
  });

  it("mails a sign-in link that lasts 15 minutes from the request, and none for an old request", async () => {
    const requestedAt = (agoMs) => new Date(bus.clock.now().getTime() - agoMs);
    const request = (link_id, time) => ({
      name: "sign-in-requested",
      id: link_id,
      time: time.toISOString(),
      data: { reviewer: "forgetful", link_id, next: "/history" },
    });
    const time = requestedAt(60_000);
    await play(request("old", requestedAt(HOUR_MS)), request("fresh", time));
    await play(request("fresh", time));

    const [message, ...more] = await allMail("forgetful");
    expect(more).toEqual([]);
    expect(opened(message, new Date(time.getTime() + 899_999))).toEqual({
      issuedAt: expect.any(String),
      id: "fresh",
      role: "reviewer",
      name: "forgetful",
      next: "/history",
    });
    expect(opened(message, new Date(time.getTime() + 900_000))).toBeUndefined();
  });

  it("gathers a flood into one digest of what is still pending", async () => {
    const flood = Array.from({ length: 300 }, () => raise());
    await play(...flood.map((asked) => asked.routed([["flooded"]])));
    const singles = await allMail("flooded");
    expect(singles).toHaveLength(20);

    const held = flood.filter(({ id }) => !singles.some(({ Text }) => Text.includes(id)));
    await play(...held.slice(0, 100).map((asked) => asked.ended("withdrawn")));
    bus.clock.jump(60_000);
    await quiet(bus);
    await play(...held.slice(100).map((asked) => asked.ended("expired")));

    const [digest, ...more] = (await allMail("flooded")).slice(20);
    expect([digest.Subject, more]).toEqual(["180 more requests wait for a decision", []]);
    expect(held.filter(({ id }) => digest.Text.includes(id))).toEqual(held.slice(100));
    await expect.poll(() => reportsOn(bus, "notification-sent", held[100])).toHaveLength(1);
  });
});
