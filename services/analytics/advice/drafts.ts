import Big from "big.js";
import type { Queryable } from "../../../platform/db/database.js";
import { compilePolicy, type Policy } from "../../../policy/compile.js";
import { actionVariables } from "../../../policy/condition.js";
import { type Evaluation, evaluate } from "../../../policy/evaluate.js";
import { Clause, type Mandate } from "../../../schemas/config.js";
import { derivedId } from "../../../schemas/ids.js";
import type { Draft } from "../../../schemas/routes/analytics.js";
import type { Operation } from "../../../schemas/verdict.js";
import type { Range } from "../counting/buckets.js";
import type { Case, Replay } from "../counting/case.js";
import { latestDecided, refusedCalls } from "../store.js";
import { busiestDay, highestAmount, matchForCall, within } from "./narrow-clause.js";

const MAX_REPLAYED = 1000;
const MAX_REFUSALS = 2000;
const MIN_APPROVALS = 10;
const MAX_DRAFTS = 3;
const MAX_GROUPS_TRIED = 6;
const SPOT_CHECK = 0.1;

interface Approval {
  replay: Replay;
  operation: Operation;
  atMs: number;
}

/** A group holds approved calls that today's configuration would escalate by one clause, and that one match covers. */
interface CallGroup {
  mandate: Mandate;
  outer?: Clause;
  match: Clause["match"];
  irreversible: boolean;
  approvals: Approval[];
}

/** Drafts clauses for the calls that people always approve, and replays each against history. No mandate is changed. */
export async function draftClauses(db: Queryable, policy: Policy, range: Range, now: Date): Promise<Draft[]> {
  const decided = await latestDecided(db, range, MAX_REPLAYED);
  const refusalsByTool = new Map<string, Case[]>();
  const drafts: Draft[] = [];
  for (const group of commonGroups(policy, decided, now).slice(0, MAX_GROUPS_TRIED)) {
    const [tool = ""] = group.match.verb ?? [];
    const refused = refusalsByTool.get(tool) ?? (await refusedCalls(db, tool, MAX_REFUSALS + 1));
    refusalsByTool.set(tool, refused);
    const refusals = refused.flatMap(({ escalation }) => escalation?.replay ?? []);
    // A draft claims to permit no refused call, so every one of them must be replayed.
    if (refused.length > MAX_REFUSALS || refusals.length < refused.length) continue;
    const draft = draftFor(policy, group, refusals, now);
    if (draft) drafts.push({ ...draft, replayed: decided.length, refusals_checked: refusals.length });
    if (drafts.length === MAX_DRAFTS) break;
  }
  return drafts;
}

function matchOf(policy: Policy, { action, facts }: Replay, evaluation: Evaluation): Clause["match"] | undefined {
  const { verdict, tool, clause } = evaluation;
  if (!tool || !verdict.operation || verdict.outcome !== "escalate") return undefined;
  if (verdict.reasons.some(({ code }) => code === "requires_human")) return undefined;
  const shell = policy.catalogue.tools.closest(verdict.operation.verb)?.shell;
  const match = matchForCall(verdict.operation, tool, shell?.run(actionVariables(action, facts?.values)));
  return match && within(clause, match);
}

function commonGroups(policy: Policy, decided: readonly Case[], now: Date): CallGroup[] {
  const groups = new Map<string, CallGroup>();
  for (const { escalation, decision, judged } of decided) {
    const replay = escalation?.replay;
    if (decision?.status !== "approved" || !replay?.onlyTheMandateAsked || !judged) continue;
    const evaluation = evaluate(policy, { ...replay, now });
    const { mandate, clause: outer, tool, verdict } = evaluation;
    const match = matchOf(policy, replay, evaluation);
    if (!match || !mandate || !verdict.operation) continue;
    const key = JSON.stringify([mandate.ref.id, outer?.id, match]);
    const irreversible = tool?.irreversible === true;
    const group = groups.get(key) ?? { mandate: mandate.source, outer, match, irreversible, approvals: [] };
    group.approvals.push({ replay, operation: verdict.operation, atMs: judged.place.atMs });
    groups.set(key, group);
  }
  return [...groups.values()]
    .filter(({ approvals }) => approvals.length >= MIN_APPROVALS)
    .sort((a, b) => b.approvals.length - a.approvals.length);
}

function withClause(policy: Policy, { mandate, outer }: CallGroup, clause: Clause): Policy {
  const clauses = mandate.clauses.toSpliced(outer ? mandate.clauses.indexOf(outer) : mandate.clauses.length, 0, clause);
  const mandates = policy.config.mandates.map((each) => (each === mandate ? { ...mandate, clauses } : each));
  return compilePolicy({ ...policy.config, mandates });
}

function clauseFor(group: CallGroup, approvals: readonly Approval[]): Clause | undefined {
  const { match, irreversible } = group;
  const value = highestAmount(approvals.map(({ operation }) => operation));
  const narrowed = { ...match, ...(match.max_amount && { max_amount: { ...match.max_amount, value } }) };
  return Clause.safeParse({
    id: `usual-${match.verb?.[0]}-${derivedId(JSON.stringify(narrowed)).slice(0, 6)}`,
    effect: "permit",
    match: narrowed,
    ...(irreversible && { preauthorized: true }),
    limit: { count: busiestDay(approvals.map(({ atMs }) => atMs)), per: "1d", by: "mandate" },
    spot_check: SPOT_CHECK,
  }).data;
}

/** If the clause would permit a refused call, it is tried again for the amounts below every such call. */
function draftFor(
  policy: Policy,
  group: CallGroup,
  refusals: readonly Replay[],
  now: Date,
): Omit<Draft, "replayed" | "refusals_checked"> | undefined {
  let { approvals } = group;
  while (approvals.length >= MIN_APPROVALS) {
    const clause = clauseFor(group, approvals);
    if (!clause) return undefined;
    const drafted = withClause(policy, group, clause);
    const permitted = (replays: readonly Replay[]): Evaluation[] =>
      replays
        .map((replay) => evaluate(drafted, { ...replay, now }))
        .filter(({ verdict }) => verdict.outcome === "permit" && verdict.clause === clause.id);
    const wronglyPermitted = permitted(refusals).map(({ verdict }) => new Big(verdict.operation?.amount?.value ?? 0));
    if (wronglyPermitted.length === 0) {
      const saved = permitted(approvals.map(({ replay }) => replay)).length;
      const draft = { mandate: group.mandate.mandate_id, before: group.outer?.id ?? null, clause, saved };
      return saved >= MIN_APPROVALS ? draft : undefined;
    }
    const lowest = wronglyPermitted.reduce((low, amount) => (amount.lt(low) ? amount : low));
    approvals = approvals.filter(({ operation }) => lowest.gt(operation.amount?.value ?? 0));
  }
  return undefined;
}
