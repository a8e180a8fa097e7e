import type { Policy } from "../../../policy/compile.js";
import { asEnforced } from "../../../policy/watch.js";
import type { Outcome } from "../../../schemas/verdict.js";
import { shortened, visibleLine } from "../../../schemas/visible.js";
import { type Call, offlineVerdict, shellLineOf, toolOf } from "../../offline/replay.js";
import { actionSummary, counted, reasonSummary } from "../../offline/wording.js";

const MAX_EXAMPLES = 3;
const MAX_GROUPS_SHOWN = 30;

/** These calls of one tool would get the same outcome, for the same reasons. */
interface Group {
  outcome: Outcome;
  tool: string;
  why: string;
  calls: number;
  examples: string[];
}

export interface Replay {
  totals: Record<Outcome, number>;
  groups: Group[];
}

/** Judges the calls as the draft would once it enforces. */
export function replay(policy: Policy, calls: readonly Call[], now: Date): Replay {
  const totals = { permit: 0, escalate: 0, deny: 0 };
  const groups = new Map<string, Group>();
  for (const call of calls) {
    const verdict = asEnforced(offlineVerdict(policy, call, now));
    const [{ outcome }, tool, why] = [verdict, toolOf(call), reasonSummary(verdict)];
    const key = [outcome, tool, why].join("\t");
    const group = groups.get(key) ?? { outcome, tool, why, calls: 0, examples: [] };
    groups.set(key, group);
    totals[outcome] += 1;
    group.calls += 1;
    const example = actionSummary(verdict, tool, shellLineOf(policy, call));
    const isNew = example !== visibleLine(tool) && !group.examples.includes(example);
    if (isNew && verdict.operation && group.examples.length < MAX_EXAMPLES) group.examples.push(example);
  }
  return { totals, groups: [...groups.values()].sort((a, b) => b.calls - a.calls) };
}

const HEADINGS = [
  ["escalate", "It would ask about"],
  ["deny", "It would deny"],
  ["permit", "It would permit"],
] as const;

function groupLines({ outcome, tool, why, calls, examples }: Group): string[] {
  return [
    `${String(calls).padStart(7)}  ${visibleLine(shortened(tool, 100))}  (${why})`,
    ...(outcome === "permit" ? [] : examples.map((example) => `           ${example}`)),
  ];
}

export function replayText({ totals: { permit, escalate, deny }, groups }: Replay): string {
  const sections = HEADINGS.flatMap(([outcome, heading]) => {
    const own = groups.filter((group) => group.outcome === outcome);
    const more =
      own.length > MAX_GROUPS_SHOWN ? [`  and ${own.length - MAX_GROUPS_SHOWN} more, which --json lists`] : [];
    return own.length > 0 ? ["", heading, ...own.slice(0, MAX_GROUPS_SHOWN).flatMap(groupLines), ...more] : [];
  });
  const calls = counted(permit + escalate + deny, "watched call");
  return [`Of ${calls}, the draft would permit ${permit}, ask about ${escalate} and deny ${deny}.`, ...sections].join(
    "\n",
  );
}
