import { once } from "node:events";
import { connect } from "node:net";
import { pino } from "pino";
import { describe, expect, it, onTestFinished } from "vitest";
import { z } from "zod";
import { Readiness } from "../../platform/bus/readiness.js";
import { Admission } from "../../platform/http/admission.js";
import { HttpServer } from "../../platform/http/server.js";
import { Keyring } from "../../platform/keys/keyring.js";
import { Refusal } from "../../schemas/errors.js";
import { TEST_SECRET } from "../support/bus.js";
import { callers } from "../support/callers.js";

const MIB = 1024 * 1024;
/** It is a long poll, since other reads are held back long before the bound on requests. */
const ROUTE = {
  path: "/work",
  summary: "",
  roles: ["agent"],
  query: z.object({ wait: z.string().optional() }),
  response: z.object({}),
};

/** The real server, with routes whose work for the agent `flood` ends only when the test says. */
async function server(backPressure = () => undefined) {
  const http = new HttpServer({ keys: new Keyring([TEST_SECRET]), log: pino({ enabled: false }), backPressure });
  const seen = { started: 0, over: 0 };
  let finish = () => {};
  const finished = new Promise((resolve) => (finish = () => resolve({})));
  for (const method of ["GET", "POST"]) {
    http.serve({ ...ROUTE, method }, async ({ principal, hangUp }) => {
      if (principal.name !== "flood") return {};
      seen.started++;
      hangUp(() => seen.over++);
      return finished;
    });
  }
  const url = await http.listen("127.0.0.1", 0);
  onTestFinished(() => http.close(0));
  const { as, key } = callers(url, TEST_SECRET);
  const head = (line, more = "", source = "agent:flood") =>
    `${line} HTTP/1.1\r\nhost: bus\r\nauthorization: Bearer ${key(source)}\r\n${more}\r\n`;
  const write = (text) => {
    const socket = connect(Number(new URL(url).port), "127.0.0.1").on("error", () => {});
    onTestFinished(() => void socket.destroy());
    socket.setEncoding("utf8").write(text);
    return socket;
  };
  return { seen, finish, as, head, write };
}

const summary = ({ status, headers, body }) => [status, body.code, headers.get("retry-after")];

describe("the bounds on requests in hand", () => {
  it.for([
    ["requests", 1000, 20, 0],
    ["bytes", 24, 4, MIB],
  ])("on %s are %i for a key and %i times that for the process", ([, perKey, keys, bytes]) => {
    const admission = new Admission();
    const fill = (caller) => Array.from({ length: perKey }, () => admission.admit(caller, bytes));
    const admitted = Array.from({ length: keys }, (_, index) => fill(`agent:${index}`)).flat();
    expect(admitted.filter((each) => each instanceof Refusal)).toEqual([]);
    expect(admission.admit("agent:0", bytes).code).toBe("too_many_requests");
    expect(admission.admit("agent:new", bytes).code).toBe("unavailable");
    admitted[0]();
    expect(admission.admit("agent:new", bytes)).toBeTypeOf("function");
  });

  it("give a flooding key 429, and serve another", async () => {
    const { seen, as, head, write } = await server();
    write(head("GET /work").repeat(1000));
    await expect.poll(() => seen.started).toBe(1000);
    expect(summary(await as("agent:flood").get("/work"))).toEqual([429, "too_many_requests", "1"]);
    expect((await as("agent:quiet").get("/work")).status).toBe(200);
  });

  it("count work whose caller has hung up until it ends, and no longer", async () => {
    const { seen, finish, as, head, write } = await server();
    const socket = write(head("GET /work").repeat(1000));
    await expect.poll(() => seen.started).toBe(1000);
    socket.destroy();
    await expect.poll(() => seen.over).toBe(1000);
    expect((await as("agent:flood").get("/work")).status).toBe(429);
    finish();
    write(head("GET /work").repeat(1000)).resume();
    await expect.poll(() => seen.started).toBe(2000);
  });

  it("give 503 once bodies on their way fill the process, and forget those that never come", async () => {
    const { as, head, write } = await server();
    const announce = (index) => write(head("POST /work", `content-length: ${MIB / 2}\r\n`, `agent:slow-${index % 4}`));
    const sockets = Array.from({ length: 192 }, (_, index) => announce(index));
    const another = async () => summary(await as("agent:quiet").post("/work", {}));
    await expect.poll(another).toEqual([503, "unavailable", "1"]);
    for (const socket of sockets) socket.destroy();
    await expect.poll(another).toEqual([200, undefined, null]);
  });

  it.for([
    ["an unknown route", "POST /nowhere", "agent:a", 404],
    ["a key of the wrong role", "POST /work", "auditor:a", 403],
  ])("answer %s without waiting for its body", async ([, line, source, status]) => {
    const { head, write } = await server();
    const [text] = await once(write(head(line, "content-length: 1000\r\n", source)), "data");
    expect(text.slice(0, 12)).toBe(`HTTP/1.1 ${status}`);
  });
});

describe("an outbox past a million events", () => {
  it("refuses writes with 503, and still serves reads", async () => {
    const relay = { depth: 1_000_000 };
    const readiness = new Readiness(undefined, [{ relay }]);
    const agent = (await server(() => readiness.backPressure())).as("agent:quiet");
    expect((await agent.post("/work", {})).status).toBe(200);
    relay.depth++;
    expect(summary(await agent.post("/work", {}))).toEqual([503, "unavailable", "1"]);
    expect((await agent.get("/work")).status).toBe(200);
  });
});
