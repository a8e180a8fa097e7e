import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { available } from "../support/servers/index.js";
import { escalate, officeConfig, payment, startOffice } from "./office.js";
import { signedIn } from "./visitor.js";

describe.each(["pglite", ...(available("postgres") ? ["postgres"] : [])])("on %s", (mode) => {
  let bus: Awaited<ReturnType<typeof startOffice>>;
  let dana: Awaited<ReturnType<typeof signedIn>>;
  beforeAll(async () => {
    bus = await startOffice({ mode });
    dana = await signedIn(bus, "reviewer:dana");
  });
  afterAll(() => bus.stop());

  /** The escalations on this page and those after it. */
  async function listed(path) {
    const { html, status } = await dana.get(path);
    expect(status).toBe(200);
    const more = /class="more"><a class="button" href="([^"]+)"/.exec(html)?.[1].replaceAll("&amp;", "&");
    return [...(html.match(/(?<=href=")\/escalations\/\w+/g) ?? []), ...(more ? await listed(more) : [])];
  }

  it("lists the most urgent first and the latest ending first, each once across pages", async () => {
    expect((await dana.get("/")).text).toContain("Nothing is waiting for you");
    const states = await Promise.all(
      Array.from({ length: 35 }, (_, index) => escalate(bus, payment(200), { expires_in: `${100 - index * 2}m` })),
    );
    const lastFirst = states.map(({ path }) => path).reverse();
    expect(await listed("/")).toEqual(lastFirst);
    expect((await dana.get("/")).html).toContain("<title>Inbox (35)");
    for (const state of states) {
      bus.clock.jump(5);
      await bus.as("reviewer:lee").vote(state, "reject", { comment: "No." });
    }
    expect([await listed("/"), await listed("/history")]).toEqual([[], lastFirst]);
  });

  it("searches for every word, as plain text", async () => {
    const state = await escalate(bus, payment(731.5, "Müller & Söhne"));
    await bus.as("reviewer:lee").vote(state, "approve");
    const found = (q, status = "") => listed(`/history?${new URLSearchParams({ q, status })}`);
    expect(await found(" MÜLLER  731.5 send_money")).toEqual([state.path]);
    expect(await found("", "approved")).toEqual([state.path]);
    for (const q of ["müller 732.5", "%", "m_ller", "\\", "' or ''='", "\0zz", '{"}'])
      expect(await found(q)).toEqual([]);
    expect(await found("müller", "rejected")).toEqual([]);
    expect(await listed("/history?q=müller&after=nonsense")).toEqual([state.path]);
  });

  it("finds what a row shows, on both pages and by the API, also in rows of an earlier release", async () => {
    const question = { situation: "Two invoices \0 differ.", decision_required: "Which ledger is right?" };
    const [paid, asked] = [
      await escalate(bus, payment(94_820.5, "mill")),
      await escalate(bus, undefined, { question }),
    ];
    await bus.as("reviewer:lee").vote(paid, "narrow", { action: payment(480.5, "mill") });
    const byApi = async (source, q) =>
      (await bus.as(source).get(`/v1/escalations?${new URLSearchParams({ q })}`)).body.items.map(
        ({ id }) => `/escalations/${id}`,
      );
    const searches = [
      ...["480.50", "Send money: 480.50 EUR", "94\u202f820.50", "94,820.50", "480,50"].map((q) => [q, paid]),
      ...["“Which ledger is right?”", "INVOICES differ", "Question from payables-1"].map((q) => [q, asked]),
    ];
    const check = async (path) => {
      for (const [q, state] of searches) {
        const found = [await listed(`${path}?${new URLSearchParams({ q })}`), await byApi("reviewer:dana", q)];
        expect([q, found]).toEqual([q, [[state.path], [state.path]]]);
      }
    };
    await check("/");
    expect(await byApi("reviewer:sam", "ledger")).toEqual([]);
    expect((await bus.as("reviewer:dana").get(`/v1/escalations?q=${"a".repeat(201)}`)).status).toBe(400);
    await bus.as("reviewer:lee").vote(asked, "answer", { option: "continue" });
    await bus.as("reviewer:dana").vote(paid, "reject");

    await bus.runtime.db.query(
      `update "authorization".escalations set summary = '', tool = null, clause = null, awaits = null`,
    );
    await bus.restart();
    await expect.poll(() => listed("/history?q=ledger")).toEqual([asked.path]);
    await check("/history");
    expect(await listed("/history?tool=(question)")).toEqual([asked.path]);
    expect(await listed("/history?agent=payables-1&clause=payments&q=480.5")).toEqual([paid.path]);
    expect(await listed("/history?agent=payables&clause=%00")).toEqual([]);
  });

  it("refuses a vote by the API that narrows an amount to nothing, and takes an odd one", async () => {
    const state = await escalate(bus, payment(200, "thirds"));
    const narrow = async (amount) =>
      (await bus.as("reviewer:lee").vote(state, "narrow", { action: payment(amount, "thirds") })).body;
    expect(await narrow(0)).toMatchObject({ code: "not_narrower", detail: expect.stringContaining("can't be 0") });
    expect(await narrow(0.001)).toMatchObject({ code: "not_narrower", detail: expect.stringContaining("2 decimals") });
    expect((await narrow(66.667)).status).toBe("narrowed");
  });

  it("queues a spot check apart from escalations, and records one finding", async () => {
    const permit = await bus.as("agent:hr-1").propose({ tool: "get_salary", arguments: { id: "e-17" } });
    const open = async (source) => (await bus.as(source).get("/v1/spot-checks")).body.items;
    await expect.poll(() => open("reviewer:dana")).toHaveLength(1);
    const [{ id }] = await open("auditor:ann");
    const mark = async (source, finding) =>
      (await bus.as(source).post(`/v1/spot-checks/${id}/finding`, { finding })).body;
    expect([await open("reviewer:sam"), await listed("/")]).toEqual([[], []]);
    expect((await dana.get("/spot-checks")).text).toContain("get_salary id e-17");
    expect((await mark("reviewer:sam", "right")).code).toBe("not_a_reviewer");

    await dana.post("/spot-checks/finding", { id, finding: "wrong", comment: "Not theirs to read." });
    expect((await mark("reviewer:dana", "wrong")).marked.finding).toBe("wrong");
    expect((await mark("reviewer:lee", "right")).code).toBe("already_decided");
    expect((await dana.get("/spot-checks")).text).toContain("Nothing to check");
    await expect
      .poll(async () => (await bus.events("spot-check-marked")).map(({ data }) => data))
      .toEqual([
        {
          id,
          agent: "hr-1",
          proposal_id: permit.id,
          reviewer: "dana",
          finding: "wrong",
          comment: "Not theirs to read.",
        },
      ]);
  });

  it("keeps a spot check from the agent's owner, and moves it with a change of people", async () => {
    await bus.as("agent:danas-assistant").propose({ tool: "get_salary", arguments: { id: "e-19" } });
    const open = async (source) => (await bus.as(source).get("/v1/spot-checks")).body.items;
    const reviewers = async () => (await open("operator:ops")).map((check) => check.reviewers);
    await expect.poll(reviewers).toEqual([["lee"]]);
    const [{ id }] = await open("reviewer:lee");
    const mark = async (name) =>
      (await bus.as(`reviewer:${name}`).post(`/v1/spot-checks/${id}/finding`, { finding: "right" })).body;
    expect(await mark("dana")).toMatchObject({ code: "not_a_reviewer", detail: expect.stringContaining("you own") });

    const config = officeConfig();
    const finance = { teams: ["finance"] };
    await bus.reconfigure({ ...config, reviewers: { ...config.reviewers, lee: {}, kim: finance } });
    expect((await mark("lee")).code).toBe("not_a_reviewer");
    await expect.poll(reviewers).toEqual([["kim"]]);
    expect([await open("reviewer:lee"), await open("reviewer:dana")]).toEqual([[], []]);
    expect((await (await signedIn(bus, "reviewer:kim")).get("/spot-checks")).text).toContain("e-19");

    await bus.reconfigure({ ...config, agents: { "danas-assistant": { owner: "lee" } } });
    expect((await mark("lee")).code).toBe("not_a_reviewer");
    expect(await mark("dana")).toMatchObject({ reviewers: ["dana"], marked: { reviewer: "dana" } });
    await bus.reconfigure(config);
  });

  it("removes a spot check once retention has passed", async () => {
    await bus.as("agent:hr-1").propose({ tool: "get_salary", arguments: { id: "e-18" } });
    const open = async () => (await bus.as("operator:ops").get("/v1/spot-checks")).body.items;
    await expect.poll(open).toHaveLength(1);
    await bus.restart(() => bus.clock.jump(91 * 86_400_000));
    await expect.poll(open).toEqual([]);
  });
});
