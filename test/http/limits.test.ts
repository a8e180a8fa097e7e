import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { CONFIG, pay } from "../audit/record.js";
import { TEST_SECRET } from "../support/bus.js";
import { callers } from "../support/callers.js";
import { serveProcess } from "../support/cli.js";
import { available, freshDatabaseUrl } from "../support/servers/index.js";

const KIB = 1024;
const HEAP_CAP_MB = 256;
/** It catches a hang or a blow-up, and is no measure of speed. */
const TIME_CAP = { timeout: 10_000 };
const TRACEPARENT = "00-4bf92f3577b34da6a3ce929d0e0e4736-00f067aa0ba902b7-01";

const text = (length) => "x".repeat(length);
const nested = (depth) => `${"[".repeat(depth)}${"]".repeat(depth)}`;
const proposal = (more) => ({ id: crypto.randomUUID(), action: pay("GB29", 5), ...more });
const withArgument = (json) =>
  JSON.stringify(proposal({ action: { tool: "pay", arguments: { note: "HERE" } } })).replace('"HERE"', json);
const ofBytes = (bytes) => withArgument(`"${text(bytes - withArgument('""').length)}"`);

describe.skipIf(!available("postgres"))(`a server process with a heap of ${HEAP_CAP_MB} MB`, () => {
  const folder = mkdtempSync(join(tmpdir(), "escbus-limits-"));
  let server;
  let env = {};
  const as = (source) => callers(server.url, TEST_SECRET).as(source);
  const propose = (body) => as("agent:bank-1").post("/v1/proposals", body);
  const start = async () => (server = await serveProcess([], { cwd: folder, env }));

  beforeAll(async () => {
    writeFileSync(join(folder, "escbus.yaml"), JSON.stringify(CONFIG));
    env = {
      ESCBUS_SECRET: TEST_SECRET,
      ESCBUS_LOG_LEVEL: "debug",
      DATABASE_URL: await freshDatabaseUrl(),
      NODE_OPTIONS: `--max-old-space-size=${HEAP_CAP_MB}`,
    };
    await start();
  });
  afterAll(async () => {
    await server.stop();
    rmSync(folder, { recursive: true });
  });

  const declared = (counterparty) => ({ kind: "message", verb: "send", target: "t", counterparty });
  const signals = (count) => Array(count).fill({ trigger: "ambiguity" });
  const claims = (count) => Array(count).fill({ claim_id: "c", statement: "s", status: "NOT_VERIFIED" });
  it.for([
    ["524,288 bytes", 512 * KIB, ofBytes, 413],
    ["64 levels", 64, (levels) => withArgument(nested(levels - 3)), 400],
    ["an id of 256 characters", 256, (length) => proposal({ id: text(length) }), 400],
    ["prose of 8,000 characters", 8000, (length) => proposal({ justification: text(length) }), 400],
    ["1,000 counterparties", 1000, (count) => proposal({ action: declared(Array(count).fill("a")) }), 400],
    ["32 signals", 32, (count) => proposal({ action: pay("signals", 5), signals: signals(count) }), 400],
    ["32 claims", 32, (count) => proposal({ action: pay("claims", 5), claims: claims(count) }), 400],
  ])("takes a proposal with %s, and no more", TIME_CAP, async ([, limit, build, status]) => {
    expect([(await propose(build(limit))).status, (await propose(build(limit + 1))).status]).toEqual([200, status]);
  });

  const manyKeys = Object.fromEntries(Array.from({ length: 45_000 }, (_, index) => [`k${index}`, 0]));
  it.for([
    ["250,000 levels", () => withArgument(nested(250_000))],
    ["170,000 empty claims", () => proposal({ claims: Array(170_000).fill({}) })],
    ["250,000 wrong signals", () => proposal({ signals: Array(250_000).fill(0) })],
    ["250,000 wrong counterparties", () => proposal({ action: { counterparty: Array(250_000).fill(0) } })],
    ["45,000 unknown fields", () => proposal(manyKeys)],
    ["a duration of 500,000 digits", () => proposal({ expires_in: `${"9".repeat(500_000)}s` })],
    ["a __proto__ key", () => withArgument('{"__proto__":1}')],
    ["bytes that are not UTF-8", () => Buffer.from(withArgument('"\xff"'), "latin1")],
  ])("refuses %s in a few words", TIME_CAP, async ([, build]) => {
    const { status, body } = await propose(build());
    expect([status, body.code]).toEqual([400, "invalid_request"]);
    expect(body.detail.length).toBeLessThan(3100);
  });

  it.for(["1e400", `"1e999999999"`, `"${"9".repeat(31)}"`])("denies the amount %s", TIME_CAP, async (amount) => {
    const { body } = await propose(JSON.stringify(proposal({ action: pay("GB29", "HERE") })).replace('"HERE"', amount));
    expect(body.status).toBe("denied");
  });

  it("refuses facts past 4 KiB, a page past 200 and headers past 16 KiB", TIME_CAP, async () => {
    const facts = await as("retriever:r").put("/v1/facts/k", { values: { a: text(4 * KIB) }, valid_for: "1h" });
    const page = await as("agent:bank-1").get("/v1/proposals?limit=201");
    const headers = await fetch(`${server.url}/healthz`, { headers: { cookie: text(17 * KIB) } });
    expect([facts.status, page.status, headers.status]).toEqual([413, 400, 431]);
  });

  it("names the limit of the route that was asked", TIME_CAP, async () => {
    const { body } = await as("agent:bank-1").post("/v1/grants/redeem", text(608 * KIB + 1));
    expect(body.detail).toBe("The body is larger than 608 KiB. Send less.");
  });

  it("stops reading a body that has no end", TIME_CAP, async () => {
    let sent = 0;
    const body = new ReadableStream({
      pull(stream) {
        sent += 64 * KIB;
        if (sent > 512 * KIB * KIB) stream.close();
        else stream.enqueue(new Uint8Array(64 * KIB));
      },
    });
    const headers = { authorization: `Bearer ${callers("", TEST_SECRET).key("agent:bank-1")}` };
    // The server hangs up after its answer, which the sender may meet first.
    const ending = await fetch(`${server.url}/v1/proposals`, { method: "POST", headers, body, duplex: "half" }).then(
      ({ status }) => status,
      ({ cause }) => cause.code,
    );
    expect([413, "EPIPE", "ECONNRESET", "UND_ERR_SOCKET"]).toContain(ending);
    expect(sent).toBeLessThan(64 * KIB * KIB);
  });

  it.for([
    ["text", () => ofBytes(512 * KIB)],
    ["empty objects", () => withArgument(`[${"{},".repeat(170_000)}0]`)],
  ])("serves one agent while another floods it with the largest proposals, of %s", async ([, build]) => {
    const flood = Array.from({ length: 60 }, () => as("agent:bank-flood").post("/v1/proposals", build()));
    const [quiet, ...answers] = await Promise.all([as("agent:bank-quiet").propose(pay("GB29", 5)), ...flood]);
    const others = answers.filter(({ status }) => status !== 200 && status !== 429);
    expect([quiet.status, others]).toEqual(["permitted", []]);
    expect((await as("agent:bank-flood").post("/v1/proposals", build())).status).toBe(200);
  });

  it("logs a request by its key's id and its trace, and no key, secret, grant or link", async () => {
    const action = { tool: "set_password", arguments: { password: "correct-horse-battery" } };
    const agent = as("agent:bank-logged");
    const { body: state } = await agent.post("/v1/proposals", proposal({ action }), { traceparent: TRACEPARENT });
    await agent.redeem(state, action);
    await agent.post("/v1/proposals", '{"password": correct-horse-battery}');
    const { url: link } = (await as("reviewer:dana").post("/v1/sign-in-links", {})).body;
    await fetch(link);
    await expect.poll(() => server.output.stderr).toContain('"route":"/sign-in/link"');

    const lines = server.output.stderr.trimEnd().split("\n");
    const key = callers("", TEST_SECRET).key("agent:bank-logged");
    expect(lines.map((line) => JSON.parse(line)).find(({ traceparent }) => traceparent === TRACEPARENT)).toMatchObject({
      method: "POST",
      route: "/v1/proposals",
      key_id: key.slice(0, -65),
      status: 200,
    });
    const secrets = [TEST_SECRET, key.slice(-64), state.grant, link.slice(-64), "correct-horse", env.DATABASE_URL];
    expect(secrets.filter((secret) => server.output.stderr.includes(secret))).toEqual([]);
  });

  it("on SIGTERM answers a long poll, exits with 0, and carries on after a start", async () => {
    const proposed = proposal({ action: pay("stop", 500) });
    const waiting = as("agent:bank-stop").post("/v1/proposals?wait=60", proposed);
    await expect.poll(async () => (await as("agent:bank-stop").get(`/v1/proposals/${proposed.id}`)).status).toBe(200);
    expect(await server.stop("SIGTERM")).toBe(0);
    const { status, body: state } = await waiting;
    expect([status, state.status]).toEqual([200, "pending"]);

    await start();
    await expect.poll(async () => (await as("reviewer:dana").vote(state, "approve")).status).toBe(200);
    expect((await as("agent:bank-stop").decided(state)).status).toBe("approved");
  });
});
