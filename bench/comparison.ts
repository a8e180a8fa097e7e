import { equal } from "node:assert/strict";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { compilePolicy } from "../policy/compile.js";
import { evaluate } from "../policy/evaluate.js";
import { Config } from "../schemas/config.js";
import { createDatabase } from "../test/support/servers/postgres.js";
import { Fleet } from "./fleet.js";
import { callsPerSecond } from "./load.js";
import { type Figures, named, provision, run, type Stack, serve, TYPESCRIPT } from "./stack.js";

const PEERS = join(import.meta.dirname, "peers");

/** Each peer has a process and a database of its own. */
async function peer(name: string, { postgresUrl }: Stack, seconds: number): Promise<Figures> {
  if (!existsSync(join(PEERS, "node_modules"))) await run("npm", ["ci", "--ignore-scripts"], { cwd: PEERS });
  const env = { DATABASE_URL: await createDatabase(postgresUrl) };
  const { stdout } = await run(process.execPath, [...TYPESCRIPT, join(PEERS, `${name}.ts`), String(seconds)], { env });
  const parts = Object.entries<object>(JSON.parse(stdout));
  return Object.assign({}, ...parts.map(([part, speed]) => named(`${name}.${part}`, speed)));
}

export async function peers(stack: Stack): Promise<Figures> {
  return { ...(await peer("dbos", stack, stack.seconds)), ...(await peer("langgraph", stack, stack.seconds)) };
}

export async function overHttp(stack: Stack): Promise<Figures> {
  const bus = await serve(stack, await provision(stack));
  const fleet = new Fleet(bus.url);
  const figures = await fleet.measure("bus", stack.seconds);
  await fleet.caller.close();
  await bus.kill();
  return figures;
}

function evaluationsPerSecond(rules: number, seconds: number): number {
  const tools = Array.from({ length: rules }, (_, n) => `tool_${n}`);
  const max_amount = { value: "100", currency: "EUR" };
  const clauses = tools.map((id) => ({ id, effect: "permit", match: { verb: [id], max_amount } }));
  const policy = compilePolicy(
    Config.parse({
      tools: { "tool_*": { kind: "transaction", amount: "args.amount", currency: "EUR" } },
      mandates: [{ mandate_id: "bench", agents: ["*"], default: "deny", clauses }],
      reviewers: { dana: {} },
      routes: [{ id: "all", tiers: [{ reviewers: ["dana"], wait: "1h" }] }],
    }),
  );
  const [tool, now] = [tools.at(-1) as string, new Date()];
  const permits = (amount: number): boolean =>
    evaluate(policy, { agent: "agent-1", action: { tool, arguments: { amount } }, now }).verdict.outcome === "permit";
  equal(permits(500), false);
  return callsPerSecond(() => permits(25), seconds);
}

export async function evaluation(stack: Stack): Promise<Figures> {
  const seconds = stack.seconds / 4;
  return {
    "bus.100.perSecond": evaluationsPerSecond(100, seconds),
    "bus.10000.perSecond": evaluationsPerSecond(10_000, seconds),
    ...(await peer("evaluators", stack, seconds)),
  };
}
