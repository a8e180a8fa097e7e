import type { Command } from "commander";
import { z } from "zod";
import { loadPolicy } from "../../platform/config/load.js";
import { parseShape } from "../../policy/checks/shape.js";
import { asEnforced, watchNotices } from "../../policy/watch.js";
import { ReasonCode } from "../../schemas/reasons.js";
import { UserError } from "../../schemas/user-error.js";
import { Outcome, type Verdict } from "../../schemas/verdict.js";
import { visibleJson, visibleLine } from "../../schemas/visible.js";
import { agentOption, callsOf, offlineVerdict, reportBadRow, shellLineOf, toolOf } from "../offline/replay.js";
import { actionSummary, explanation, reasonSummary } from "../offline/wording.js";
import { configOption, jsonOption } from "../options.js";

const Expectation = z.strictObject({
  outcome: Outcome,
  clause: z.string().nullable().optional(),
  reason: ReasonCode.optional(),
});
type Expectation = z.infer<typeof Expectation>;

const TestRow = z.object({
  name: z.string().optional(),
  expect: z.union(
    [Outcome.transform((outcome): Expectation => ({ outcome })), Expectation],
    'must be permit, deny, escalate, or like { "outcome": "deny", "clause": "ID" }',
  ),
});

export function register(program: Command): void {
  program
    .command("test")
    .description("check that calls get the verdicts that you expect, with no bus")
    .argument("<file>", 'JSON Lines of calls, each with an "expect", or - for standard input')
    .addOption(agentOption())
    .addOption(configOption())
    .addOption(jsonOption())
    .action(runTests);
}

async function runTests(file: string, options: { config: string; json?: boolean }, command: Command): Promise<void> {
  const policy = await loadPolicy(options.config);
  const now = new Date();
  const totals = { passed: 0, failed: 0 };
  for await (const call of callsOf(command, { printsEachCall: true })) {
    const { data, problems } = parseShape(TestRow, call.row, "the row");
    if (!data) {
      reportBadRow(file, call.line, problems.map(({ message }) => message).join(" "));
      continue;
    }
    const verdict = asEnforced(offlineVerdict(policy, call, now));
    const passed = meets(verdict, data.expect);
    totals[passed ? "passed" : "failed"] += 1;
    if (options.json) console.log(visibleJson({ line: call.line, passed, ...data, verdict }));
    else if (!passed) {
      const name = data.name ?? actionSummary(verdict, toolOf(call), shellLineOf(policy, call));
      const mismatch = `expected ${described(data.expect)}, got ${verdict.outcome} (${reasonSummary(verdict)})`;
      console.log(visibleLine(`${file}:${call.line}  ${name}: ${mismatch}. ${explanation(verdict)}`));
    }
  }
  if (totals.passed + totals.failed === 0) throw new UserError(`${file} has no call to test.`);
  console.error(`${totals.passed} passed, ${totals.failed} failed`);
  for (const notice of watchNotices(policy)) console.error(notice);
  if (totals.failed > 0) process.exitCode = 1;
}

function meets(verdict: Verdict, { outcome, clause, reason }: Expectation): boolean {
  return (
    verdict.outcome === outcome &&
    (clause === undefined || verdict.clause === clause) &&
    (reason === undefined || verdict.reasons.some(({ code }) => code === reason))
  );
}

function described({ outcome, clause, reason }: Expectation): string {
  const details = [clause === null ? "no clause" : clause, reason].filter(Boolean).join(" + ");
  return details ? `${outcome} (${details})` : outcome;
}
