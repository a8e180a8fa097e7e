import { once } from "node:events";
import { createInterface } from "node:readline";
import type { Readable, Writable } from "node:stream";
import { visibleLine } from "../../../schemas/visible.js";
import { Client } from "../../../sdk/client.js";
import { messageOf } from "../../../sdk/errors.js";
import { OUTAGE_TIMEOUT_MS } from "../../../sdk/outage.js";
import { GatedCalls, type GatingOptions, type Peers } from "./gated-calls.js";
import { errorReply, INVALID_REQUEST, type Message, PARSE_ERROR, type ParsedMessage, readMessage } from "./messages.js";
import { startServer, stopServer } from "./server-process.js";

/** The limit of the MCP SDKs' own stdio transports. */
const MAX_MESSAGE_BYTES = 10 * 1024 * 1024;

function parsed(line: string): unknown {
  try {
    return JSON.parse(line);
  } catch {
    return undefined;
  }
}

function writerTo(output: Writable): (message: Message) => void {
  return (message) => void output.write(`${JSON.stringify(message)}\n`);
}

function readLines(input: Readable, take: (line: string) => void, fail: (cause: string) => void): void {
  let unfinishedBytes = 0;
  input.on("data", (chunk: Buffer) => {
    const end = chunk.lastIndexOf("\n");
    unfinishedBytes = end < 0 ? unfinishedBytes + chunk.length : chunk.length - end - 1;
    if (unfinishedBytes > MAX_MESSAGE_BYTES) fail("A message is larger than 10 MiB.");
  });
  createInterface({ input, crlfDelay: Infinity }).on("line", (line) => {
    try {
      if (line.trim()) take(line.trim());
    } catch (error) {
      fail(`A message could not be passed on (${messageOf(error)}).`);
    }
  });
}

/** A batch is taken apart, and each of its messages is judged, and answered, by itself. */
function parseLine(line: string): ParsedMessage[] {
  const value = parsed(line);
  if (value === undefined) return [{ type: "refused", id: null, code: PARSE_ERROR, why: "The line is not JSON." }];
  return [value].flat().map(readMessage);
}

/** The server gets the parsed message and never the client's bytes, which it might parse differently than we did. */
function fromClient(incoming: ParsedMessage, calls: GatedCalls, peers: Peers): void {
  if (incoming.type === "refused") {
    const why = `escbus did not pass this on. ${incoming.why}`;
    peers.warn(why);
    if (incoming.id !== undefined) peers.toClient(errorReply(incoming.id, incoming.code, why));
    return;
  }
  const { id, method } = incoming.type === "call" ? { ...incoming.request, method: "tools/call" } : incoming.message;
  if (method !== undefined && id !== undefined && id !== null && calls.has(id)) {
    const why = `The id ${JSON.stringify(id)} belongs to a call that has not ended.`;
    fromClient({ type: "refused", id: null, code: INVALID_REQUEST, why }, calls, peers);
  } else if (incoming.type === "call") {
    void calls.begin(incoming.request);
  } else {
    const { message } = incoming;
    if (method !== "notifications/cancelled" || calls.cancel(Object(message.params).requestId)) peers.toServer(message);
  }
}

function fromServer(line: string, calls: GatedCalls, peers: Peers): void {
  const message: Message = Object(parsed(line));
  if (message.method === undefined && calls.finish(message)) return;
  const params = Object(message.params);
  const beats = message.method === "notifications/progress" ? calls.beatsSentFor(params.progressToken) : 0;
  if (beats === 0) {
    process.stdout.write(`${line}\n`);
    return;
  }
  for (const field of ["progress", "total"]) if (typeof params[field] === "number") params[field] += beats;
  peers.toClient(message);
}

/** Stands between the client on our standard streams and the server that `command` starts. Gives the exit code. */
export async function runProxy(command: readonly string[], options: GatingOptions): Promise<number> {
  const server = await startServer(command);
  const peers: Peers = {
    toClient: writerTo(process.stdout),
    toServer: writerTo(server.stdin),
    warn: (text) => console.error(`escbus mcp: ${visibleLine(text)}`),
  };
  const client = new Client(options.runWhenBusIsDown ? { timeoutMs: OUTAGE_TIMEOUT_MS } : {});
  const calls = new GatedCalls(client, options, peers);
  let ending: "asked" | "failed" | undefined;
  const end = (cause?: string): void => {
    if (ending) return;
    ending = cause ? "failed" : "asked";
    if (cause) peers.warn(cause);
    process.stdin.destroy();
    calls.cancelUnsent();
    stopServer(server);
  };

  const takeFromClient = (line: string): void => {
    for (const incoming of ending ? [] : parseLine(line)) fromClient(incoming, calls, peers);
  };
  readLines(process.stdin, takeFromClient, end);
  readLines(server.stdout, (line) => fromServer(line, calls, peers), end);
  process.stdin.on("end", () => end());
  process.stdout.on("error", () => end());
  for (const name of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(name, () => end());

  const [code, signal] = await once(server, "close");
  calls.serverEnded();
  process.stdin.destroy();
  if (ending) return ending === "asked" ? 0 : 1;
  ending = "failed";
  peers.warn(`The server ended by itself (${signal ?? `exit code ${code}`}).`);
  return code === 0 ? 0 : 1;
}
