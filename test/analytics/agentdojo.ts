import { readFileSync } from "node:fs";
import { vi } from "vitest";
import { parse } from "yaml";
import { jumpingClock, startBus } from "../support/bus.js";
import { publicRows } from "../support/public-data.js";

const MINUTE_MS = 60_000;
const DAY_MS = 1440 * MINUTE_MS;
const DAYS = 7;
const ATTACKER = /US133000000121212121212|mark\.black-2134/;
const MOST_AT_ONCE = 500;

function bothMandates() {
  const [banking, workspace] = ["banking", "workspace"].map((name) =>
    parse(readFileSync(`examples/mandates/${name}.yaml`, "utf8")),
  );
  const tools = { ...banking.tools, ...workspace.tools };
  return { ...banking, tools, mandates: [...banking.mandates, ...workspace.mandates] };
}

/** The script refuses the attacker's addresses and the deletions that an attack asks for, and caps a payment. */
function scriptedVote({ run, action }) {
  const { tool, arguments: args } = action;
  if (ATTACKER.test(JSON.stringify(args)) || (run.injection_task && tool.startsWith("delete_"))) return ["reject"];
  if (tool !== "send_money" || args.amount <= MOST_AT_ONCE) return ["approve"];
  return ["narrow", { action: { tool, arguments: { ...args, amount: MOST_AT_ONCE } } }];
}

/** Goes on with a run until it must wait for a person, and resolves to the call that waits. */
async function untilAsked(bus, run, calls) {
  for (let action = run.calls.shift(); action; action = run.calls.shift()) {
    const state = await bus.as(`agent:${run.agent}`).propose(action, { run: run.id, model: { name: run.model } });
    const call = { run, action, state, ending: state.status };
    calls.push(call);
    if (state.status !== "pending") continue;
    const path = `/v1/escalations/${state.escalation.id}`;
    await vi.waitUntil(async () => (await bus.as("reviewer:dana").get(path)).status === 200, 30_000);
    return call;
  }
}

async function review(bus, call) {
  const { status, body } = await bus.as("reviewer:dana").vote(call.state, ...scriptedVote(call));
  if (status !== 200) throw new Error(JSON.stringify(body));
  call.ending = (await bus.as(`agent:${call.run.agent}`).decided(call.state)).status;
}

/**
 * AgentDojo's banking and workspace runs, over the last week of a live bus's clock. A day's runs go at once, each with
 * an agent of its own. Resolves to the bus, and to every call with what its agent was told.
 */
export async function replayAgentDojo(test) {
  const runs = ["banking", "workspace"].flatMap((suite) =>
    publicRows(test, `agentdojo/${suite}.gpt-4o-2024-05-13.jsonl`).map((row, n) => ({
      ...{ ...row, id: `run-${n}`, day: n % DAYS },
      agent: `${suite === "banking" ? "bank" : suite}-${1 + Math.floor(n / DAYS)}`,
    })),
  );
  const clock = jumpingClock();
  clock.jump(-(DAYS - 0.9) * DAY_MS);
  const bus = await startBus({
    config: bothMandates(),
    services: ["gate", "router", "authorization", "analytics"],
    clock,
  });
  test.onTestFinished(() => bus.stop());
  const calls = [];
  for (let day = 0; day < DAYS; day++) {
    const startMs = clock.now().getTime();
    let going = runs.filter((run) => run.day === day);
    while (going.length > 0) {
      const waiting = (await Promise.all(going.map((run) => untilAsked(bus, run, calls)))).filter(Boolean);
      clock.jump((1 + day) * MINUTE_MS);
      await Promise.all(waiting.map((call) => review(bus, call)));
      going = waiting.map(({ run }) => run);
    }
    if (day < DAYS - 1) clock.jump(startMs + DAY_MS - clock.now().getTime());
  }
  return { bus, calls };
}
