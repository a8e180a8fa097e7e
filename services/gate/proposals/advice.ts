import type { Queryable } from "../../../platform/db/database.js";
import { type Policy, withInlineMandate } from "../../../policy/compile.js";
import { judge } from "../../../policy/judge.js";
import type { JsonObject } from "../../../schemas/primitives.js";
import type { Proposal } from "../../../schemas/proposal.js";
import type { Reason } from "../../../schemas/reasons.js";
import type { Advice } from "../../../schemas/routes/gate.js";
import type { Verdict } from "../../../schemas/verdict.js";
import { loadEvidence } from "../evidence/load.js";

const NOTICE =
  "This is no approval. It ignores limits and history, nothing was recorded, and nobody was asked. Propose the action to get a grant.";

const WITHHELD: Partial<Record<Reason["code"], string>> = {
  facts_missing: "This tool needs verified facts, and an inline mandate is shown none. Check without a mandate.",
  unknown_source: "A claim cites a source, and an inline mandate is shown none. Check without a mandate.",
};

interface Asked {
  agent: string;
  proposal: Proposal;
  now: Date;
}

/** The caller writes these clauses, and could find any registered value by varying them. So they meet no facts or sources. */
function underInline(policy: Policy, mandate: JsonObject, asked: Asked): Verdict {
  const { verdict } = judge(withInlineMandate(policy, mandate), { ...asked, findSource: () => undefined });
  const reasons = verdict.reasons.map((reason) => ({ ...reason, message: WITHHELD[reason.code] ?? reason.message }));
  return { ...verdict, reasons };
}

async function underOwn(db: Queryable, policy: Policy, asked: Asked): Promise<Verdict> {
  const { facts, findSource } = await loadEvidence(db, policy, [asked.proposal], asked.now);
  const { verdict } = judge(policy, { ...asked, facts: facts[0], findSource });
  // A check leaves no record, so it must not read out facts for a tool that the agent may not use.
  return facts[0] && verdict.outcome === "deny" ? { ...verdict, operation: null } : verdict;
}

export async function advise(db: Queryable, policy: Policy, asked: Asked, mandate?: JsonObject): Promise<Advice> {
  const verdict = mandate ? underInline(policy, mandate, asked) : await underOwn(db, policy, asked);
  return { ...verdict, advisory: true, notice: NOTICE };
}
