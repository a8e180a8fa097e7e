import { connect } from "node:net";
import { Readable } from "node:stream";
import { pino } from "pino";
import { describe, expect, it, onTestFinished } from "vitest";
import { z } from "zod";
import { HttpServer } from "../../platform/http/server.js";
import { Keyring } from "../../platform/keys/keyring.js";
import { PageQuery } from "../../schemas/routes/route.js";
import { callers } from "../support/callers.js";

const SECRET = "a-secret-for-tests-0123456789abcdef";
const MIB = "x".repeat(1024 * 1024);
const ROUTE = { method: "GET", summary: "", roles: ["agent"], response: z.string(), contentType: "text/plain" };

/** The real server, with answers that are larger than a socket's buffers. */
async function server(sendWithinMs = 60_000) {
  const log = pino({ enabled: false });
  const http = new HttpServer({ keys: new Keyring([SECRET]), log, backPressure: () => undefined, sendWithinMs });
  const seen = { asked: 0, built: 0, refused: [], closed: 0 };
  const large = async () => {
    seen.built += 1;
    return MIB.repeat(12);
  };
  http.onRefusal = (code) => seen.refused.push(code);
  http.serve({ ...ROUTE, path: "/list", query: z.object(PageQuery) }, large);
  http.serve({ ...ROUTE, path: "/write", method: "POST" }, large);
  http.serve({ ...ROUTE, path: "/small", method: "POST" }, async () => "");
  http.serve({ ...ROUTE, path: "/stream" }, async () => Readable.from(Array(1000).fill(MIB), { objectMode: false }));
  http.app.get("/page", large);
  http.app.server.on("request", () => seen.asked++);
  http.app.server.on("connection", (socket) => socket.on("close", () => seen.closed++));
  const url = await http.listen("127.0.0.1", 0);
  onTestFinished(() => http.close(0));
  const { as, key } = callers(url, SECRET);
  const neverRead = (line, times, source = "agent:flood") => {
    const socket = connect(Number(new URL(url).port), "127.0.0.1").on("error", () => {});
    onTestFinished(() => void socket.destroy());
    socket.pause().write(`${line} HTTP/1.1\r\nhost: bus\r\nauthorization: Bearer ${key(source)}\r\n\r\n`.repeat(times));
    return socket;
  };
  return { seen, as, neverRead };
}

describe("answers that nobody reads", () => {
  it("hold up their own key's reads until the connection ends, and no other key's", async () => {
    const { seen, as, neverRead } = await server();
    const socket = neverRead("GET /list", 10);
    await expect.poll(() => seen.asked).toBe(10);
    expect((await as("agent:quiet").get("/list")).status).toBe(200);
    expect(seen.built).toBe(3);
    socket.destroy();
    expect((await as("agent:flood").get("/list")).status).toBe(200);
    expect(seen.built).toBe(4);
  });

  it.for(["POST /write", "GET /page"])("are refused past the caller's bound on %s", async (line) => {
    const { seen, as, neverRead } = await server();
    neverRead(line, 5);
    await expect.poll(() => seen.refused).toEqual(Array(3).fill("too_many_requests"));
    expect((await as("agent:flood").post("/small")).status).toBe(200);
    expect((await as("agent:quiet").post("/write")).status).toBe(200);
  });

  it("are refused past the bound of the process", async () => {
    const { seen, as, neverRead } = await server();
    for (const name of "abcd") neverRead("POST /write", 2, `agent:${name}`);
    await expect.poll(() => seen.built).toBe(8);
    const { status, headers, body } = await as("agent:quiet").post("/write");
    expect([status, body.code, headers.get("retry-after")]).toEqual([503, "unavailable", "1"]);
  });

  it.for(["GET /list", "GET /stream"])("lose their connection in time on %s", async (line) => {
    const { seen, neverRead } = await server(50);
    neverRead(line, 1);
    await expect.poll(() => seen.closed).toBe(1);
  });
});
