import { once } from "node:events";
import type { Command } from "commander";
import { loadPolicy } from "../../platform/config/load.js";
import type { Policy } from "../../policy/compile.js";
import { Outcome, type Verdict } from "../../schemas/verdict.js";
import { visibleJson } from "../../schemas/visible.js";
import { agentOption, callsOf, offlineVerdict, toolOf } from "../offline/replay.js";
import { actionSummary, counted, explanation, reasonSummary } from "../offline/wording.js";
import { configOption, jsonOption } from "../options.js";

const STRICTNESS: Record<Outcome, number> = { permit: 0, escalate: 1, deny: 2 };

export function register(program: Command): void {
  program
    .command("check")
    .description("replay recorded calls against the configuration, with no bus")
    .argument("<file>", "JSON Lines of calls or proposals, or - for standard input")
    .addOption(agentOption())
    .addOption(configOption())
    .option("--against <file>", "show only the verdicts that this other configuration would change")
    .addOption(jsonOption())
    .action(async (_, options: { config: string; against?: string; json?: boolean }, command: Command) => {
      const policy = await loadPolicy(options.config);
      if (options.against) await printChanges(command, policy, await loadPolicy(options.against), options.json);
      else await printVerdicts(command, policy, options.json);
    });
}

async function print(line: string): Promise<void> {
  if (!process.stdout.write(`${line}\n`)) await once(process.stdout, "drain");
}

async function printVerdicts(command: Command, policy: Policy, json?: boolean): Promise<void> {
  const now = new Date();
  const totals: Record<Outcome, number> = { permit: 0, escalate: 0, deny: 0 };
  const byReasons = new Map<string, number>();
  for await (const call of callsOf(command, { printsEachCall: true })) {
    const verdict = offlineVerdict(policy, call, now);
    const heading = `${verdict.outcome.padEnd(8)}  ${reasonSummary(verdict)}`;
    totals[verdict.outcome] += 1;
    byReasons.set(heading, (byReasons.get(heading) ?? 0) + 1);
    await print(json ? visibleJson({ line: call.line, ...verdict }) : verdictLine(call.line, verdict, toolOf(call)));
  }
  const calls = totals.permit + totals.escalate + totals.deny;
  console.error(`\n${counted(calls, "call")}: ${Outcome.options.map((name) => `${totals[name]} ${name}`).join(", ")}`);
  for (const [heading, count] of [...byReasons].sort(([, a], [, b]) => b - a)) {
    console.error(`${String(count).padStart(7)}  ${heading}`);
  }
}

function verdictLine(line: number, verdict: Verdict, tool: string): string {
  const why = verdict.outcome === "deny" ? explanation(verdict) : `(${reasonSummary(verdict)})`;
  return `${String(line).padStart(7)}  ${verdict.outcome.padEnd(8)}  ${actionSummary(verdict, tool)}  ${why}`;
}

async function printChanges(command: Command, current: Policy, changed: Policy, json?: boolean): Promise<void> {
  const now = new Date();
  const lines = { loosened: [] as string[], tightened: [] as string[] };
  let calls = 0;
  for await (const call of callsOf(command, { printsEachCall: false })) {
    calls += 1;
    const [before, after] = [offlineVerdict(current, call, now), offlineVerdict(changed, call, now)];
    if (before.outcome === after.outcome) continue;
    const change = STRICTNESS[after.outcome] < STRICTNESS[before.outcome] ? "loosened" : "tightened";
    const flip = `${before.outcome} (${reasonSummary(before)}) → ${after.outcome} (${reasonSummary(after)})`;
    lines[change].push(
      json
        ? visibleJson({ line: call.line, change, before, after })
        : `${String(call.line).padStart(7)}  ${change.padEnd(9)}  ${actionSummary(after, toolOf(call))}  ${flip}`,
    );
  }
  for (const line of [...lines.loosened, ...lines.tightened]) await print(line);
  console.error(`\n${counted(calls, "call")}: ${lines.loosened.length} loosened, ${lines.tightened.length} tightened`);
}
