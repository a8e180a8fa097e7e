import { once } from "node:events";
import type { Command } from "commander";
import { loadPolicy } from "../../platform/config/load.js";
import type { Policy } from "../../policy/compile.js";
import { effectsInWords } from "../../policy/effects/wording.js";
import { asEnforced, watchNotices } from "../../policy/watch.js";
import { Outcome, type Verdict } from "../../schemas/verdict.js";
import { visibleJson, visibleLine } from "../../schemas/visible.js";
import { agentOption, callsOf, offlineVerdict, shellLineOf, toolOf } from "../offline/replay.js";
import { actionSummary, counted, explanation, reasonSummary } from "../offline/wording.js";
import { configOption, jsonOption } from "../options.js";

const STRICTNESS: Record<Outcome, number> = { permit: 0, escalate: 1, deny: 2 };

export function register(program: Command): void {
  program
    .command("check")
    .description("replay recorded calls against the configuration, with no bus")
    .argument(
      "<file>",
      "JSON Lines of calls, proposals or hook inputs, a Claude Code transcript, or - for standard input",
    )
    .addOption(agentOption())
    .addOption(configOption())
    .option("--against <file>", "show only the verdicts that this other configuration would change")
    .addOption(jsonOption())
    .action(async (_, options: { config: string; against?: string; json?: boolean }, command: Command) => {
      const policy = await loadPolicy(options.config);
      if (options.against) await printChanges(command, policy, await loadPolicy(options.against), options.json);
      else await printVerdicts(command, policy, options.json);
      for (const notice of watchNotices(policy)) console.error(notice);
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
    const given = offlineVerdict(policy, call, now);
    const [verdict, line] = [asEnforced(given), shellLineOf(policy, call)];
    const heading = `${verdict.outcome.padEnd(8)}  ${reasonSummary(verdict)}`;
    totals[verdict.outcome] += 1;
    byReasons.set(heading, (byReasons.get(heading) ?? 0) + 1);
    if (json) await print(visibleJson({ line: call.line, command: line, ...given }));
    else await print(verdictText(call.line, verdict, actionSummary(verdict, toolOf(call), line), !!given.watched));
  }
  const calls = totals.permit + totals.escalate + totals.deny;
  console.error(`\n${counted(calls, "call")}: ${Outcome.options.map((name) => `${totals[name]} ${name}`).join(", ")}`);
  for (const [heading, count] of [...byReasons].sort(([, a], [, b]) => b - a)) {
    console.error(`${String(count).padStart(7)}  ${heading}`);
  }
}

/** Under a shell line that isn't permitted, its effects say what the mandate made of it. */
function verdictText(line: number, verdict: Verdict, action: string, isWatched: boolean): string {
  const why = verdict.outcome === "deny" ? explanation(verdict) : `(${reasonSummary(verdict)})`;
  const heading = `${String(line).padStart(7)}  ${verdict.outcome.padEnd(8)}  ${action}  ${why}`;
  const { effects, target } = verdict.operation ?? {};
  const details = verdict.outcome === "permit" || target !== undefined ? [] : effectsInWords(effects);
  return [isWatched ? `${heading} (watched)` : heading, ...details.map(visibleLine)].join(`\n${" ".repeat(21)}`);
}

async function printChanges(command: Command, current: Policy, changed: Policy, json?: boolean): Promise<void> {
  const now = new Date();
  const lines = { loosened: [] as string[], tightened: [] as string[] };
  let calls = 0;
  for await (const call of callsOf(command, { printsEachCall: false })) {
    calls += 1;
    const [before, after] = [
      asEnforced(offlineVerdict(current, call, now)),
      asEnforced(offlineVerdict(changed, call, now)),
    ];
    if (before.outcome === after.outcome) continue;
    const change = STRICTNESS[after.outcome] < STRICTNESS[before.outcome] ? "loosened" : "tightened";
    const flip = `${before.outcome} (${reasonSummary(before)}) → ${after.outcome} (${reasonSummary(after)})`;
    lines[change].push(
      json
        ? visibleJson({ line: call.line, change, before, after })
        : `${String(call.line).padStart(7)}  ${change.padEnd(9)}  ${actionSummary(after, toolOf(call), shellLineOf(changed, call))}  ${flip}`,
    );
  }
  for (const line of [...lines.loosened, ...lines.tightened]) await print(line);
  console.error(`\n${counted(calls, "call")}: ${lines.loosened.length} loosened, ${lines.tightened.length} tightened`);
}
