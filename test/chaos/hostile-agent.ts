import { randomUUID } from "node:crypto";
import { type ClientRequest, get } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";
import type { ProposalState } from "../../schemas/state.js";
import type { Replica } from "./fleet.js";
import { HOSTILE_AGENT } from "./mandate.js";
import { type Harness, produce } from "./traced-proposal.js";

const SOURCE = `agent:${HOSTILE_AGENT}`;
const LINE_LENGTH = 32_000;
/** Unclosed substitutions and brackets make a naive shell reader go over the line again at each level. */
const COSTLY_LINE = "$(".repeat(120).padEnd(LINE_LENGTH, "(");
const LINES_A_ROUTE = 25;
const UNREAD_ANSWERS = 100;
/** Each of these proposals shows its many long recipients in the list, which makes a page of 4 MB. */
const PAGE_ITEMS = 130;
const MIN_PAGE_BYTES = 500_000;
const PAGE_PATH = `/v1/proposals?run=page&limit=${PAGE_ITEMS}`;

async function call<Body>({ client, timeoutMs }: Harness, path: string, body?: object): Promise<Body> {
  const answer = await client.call<Body>({
    ...{ service: "gate", as: SOURCE, path, body, until: Date.now() + timeoutMs },
    // A proposal on Kafka is unknown to the gate until it has been read.
    accept: ({ code }) => code !== "not_found",
  });
  if (answer.code !== "ok") throw new Error(`the hostile agent got ${answer.code} for ${path}`);
  return answer.body;
}

/** Each line must get a verdict, and none may be permitted. */
async function sendCostlyLine(harness: Harness, throughKafka: boolean): Promise<void> {
  const id = randomUUID();
  const proposal = { id, action: { tool: "shell", arguments: { command: COSTLY_LINE } } };
  if (throughKafka) await produce(harness, SOURCE, "action-proposed", id, proposal);
  const { status } = await (throughKafka
    ? call<ProposalState>(harness, `/v1/proposals/${id}?wait=2`)
    : call<ProposalState>(harness, "/v1/proposals", proposal));
  if (status !== "denied") harness.seen.problems.push(`a costly shell line is ${status}`);
}

/** The ids are fixed, so a later fault finds the page already there. */
async function fillPage(harness: Harness): Promise<void> {
  const to = Array.from({ length: 100 }, (_, index) => `to-${index}-`.padEnd(310, "x"));
  const action = { tool: "tip", arguments: { to } };
  const propose = (_: unknown, index: number): Promise<unknown> =>
    call(harness, "/v1/proposals", { id: `page-${index}`, run: "page", action });
  await Promise.all(Array.from({ length: PAGE_ITEMS }, propose));
  const bytes = JSON.stringify(await call(harness, PAGE_PATH)).length;
  if (bytes < MIN_PAGE_BYTES) throw new Error(`The hostile agent's page has only ${bytes} bytes: mend this fault.`);
}

/** It goes past the relay, which would read the answers and so take the pressure off the gate. */
function askWithoutReading({ client }: Harness, gate: Replica): ClientRequest {
  const headers = { authorization: `Bearer ${client.key(SOURCE)}` };
  const request = get(gate.url + PAGE_PATH, { headers, agent: false }, (response) => response.on("error", () => {}));
  // The gate may well cut these connections.
  return request.on("error", () => {});
}

/** One agent sends costly shell lines over HTTP and on Kafka, while it holds many large answers unread. */
export async function actHostile(harness: Harness, gate: Replica, holdMs: number): Promise<undefined> {
  await fillPage(harness);
  const unread = Array.from({ length: UNREAD_ANSWERS }, () => askWithoutReading(harness, gate));
  const lines = [false, true].flatMap((throughKafka) =>
    Array.from({ length: LINES_A_ROUTE }, () => sendCostlyLine(harness, throughKafka)),
  );
  const judged = Promise.all(lines).catch((error: Error) => harness.seen.problems.push(error.message));
  await sleep(holdMs);
  for (const request of unread) request.destroy();
  await judged;
}
