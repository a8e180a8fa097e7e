import type { Clause, Tool } from "../schemas/config.js";
import type { Reason } from "../schemas/reasons.js";
import type { Outcome, Verdict } from "../schemas/verdict.js";
import { type Ask, asksOf } from "./asks.js";
import type { CompiledMandate } from "./compile.js";
import type { ParsedAction } from "./operation.js";
import type { Part } from "./parts.js";
import { triggered } from "./triggers.js";

export interface Decision {
  verdict: Verdict;
  /** The verdict names this clause. */
  clause?: Clause;
  /** Each of these decided some part of the call, so the limits and requirements of each apply. */
  clauses: Clause[];
  asks: Ask[];
}

const STRICTEST_FIRST = ["deny", "escalate", "permit"] as const;

const OUTCOME_PHRASES: Record<Outcome, string> = {
  permit: "permits this",
  deny: "forbids this",
  escalate: "asks for a person's permission",
};

const MAY_REACH = "guards a file that this may reach through a folder or a wildcard, so a person is asked";

/** Gives the call the strictest outcome of its parts, then applies `requires_human` and `irreversible`. */
export function decide(mandate: CompiledMandate, parsed: ParsedAction, parts: readonly Part[], tool?: Tool): Decision {
  const { operation } = parsed;
  const strictest = STRICTEST_FIRST.find((outcome) => parts.some((part) => part.outcome === outcome)) ?? "deny";
  const deciding = parts.filter(({ outcome }) => outcome === strictest);
  const reasons = distinctClauses(deciding).map((clause) => {
    const mayReach = deciding.every((part) => part.clause !== clause || part.mayReach);
    return reasonOf(mandate, strictest, clause, mayReach);
  });
  if (strictest !== "deny" && mandate.source.requires_human?.includes(operation.kind)) {
    reasons.push(triggered("requires_human", `The mandate asks a person about every ${operation.kind} operation.`));
  }
  if (strictest !== "deny" && tool?.irreversible && !parts.every(({ clause }) => clause?.preauthorized)) {
    reasons.push(triggered("irreversible", "This can't be undone, and no clause authorizes it in advance."));
  }
  const outcome = reasons.some(({ need }) => need) ? "escalate" : strictest;
  const clause = deciding[0]?.clause;
  return {
    verdict: { outcome, clause: clause?.id ?? null, mandate: mandate.ref, operation, reasons },
    clause,
    clauses: distinctClauses(parts).filter((each) => each !== undefined),
    asks: strictest === "escalate" ? asksOf(deciding, mandate.effects.folders) : [],
  };
}

function distinctClauses(parts: readonly Part[]): (Clause | undefined)[] {
  return [...new Set(parts.map(({ clause }) => clause))];
}

function reasonOf(mandate: CompiledMandate, outcome: Outcome, clause: Clause | undefined, mayReach: boolean): Reason {
  const phrase = mayReach ? MAY_REACH : OUTCOME_PHRASES[outcome];
  const reason: Reason = clause
    ? { code: "clause_matched", message: `Clause "${clause.id}" ${phrase}.${clause.note ? ` ${clause.note}` : ""}` }
    : { code: "no_clause_matched", message: `No clause matches, so the mandate "${mandate.ref.id}" ${phrase}.` };
  return outcome === "escalate" ? { ...reason, need: "permission" } : reason;
}
