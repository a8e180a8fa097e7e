import type { Principal } from "../../../platform/keys/keyring.js";
import type { Policy } from "../../../policy/compile.js";
import { proposalDigest } from "../../../policy/digest.js";
import { Origins } from "../../../policy/origins/origins.js";
import { targetsOf } from "../../../policy/standing/offer.js";
import { evaluateInForce, watchedGrantObjection } from "../../../policy/watch.js";
import { Refusal } from "../../../schemas/errors.js";
import type { GrantClaims } from "../../../schemas/grant.js";
import { durationMs } from "../../../schemas/primitives.js";
import type { Need } from "../../../schemas/reasons.js";
import type { RedeemBody } from "../../../schemas/routes/authorization.js";
import type { Verdict } from "../../../schemas/verdict.js";
import type { CoveredGrant } from "../standing/ending.js";

/** A presentation is a genuine grant, shown with its own action by someone who may redeem it. */
export interface Presentation {
  claims: GrantClaims;
  principal: Principal;
  attempt?: string;
  /** This says why today's mandate no longer covers it, if that is so. */
  objection?: string;
  covered?: CoveredGrant;
  confirmWithinMs?: number;
  traceparent?: string;
}

/** Says why a grant that has met these needs would not be enough under this verdict. */
export function objectionOf({ outcome, reasons }: Verdict, met: readonly Need[]): string | undefined {
  const against = outcome === "deny" ? reasons : reasons.filter(({ need }) => need && !met.includes(need));
  return against.length > 0 || outcome === "deny" ? against.map(({ message }) => message).join(" ") : undefined;
}

/** Does the part of redeeming that needs no stored state. `claims` is absent if the signature is not this bus's. */
export function present(
  claims: GrantClaims | undefined,
  { action, attempt }: Omit<RedeemBody, "grant">,
  principal: Principal,
  policy: Policy,
  now: Date,
): Presentation | Refusal {
  if (!claims) return new Refusal("grant_invalid", "This bus did not issue this grant. Propose the action to get one.");
  if (principal.role !== "executor" && principal.name !== claims.sub) {
    return new Refusal(
      "grant_mismatch",
      "This grant is another agent's. Only that agent or an executor may redeem it.",
    );
  }
  if (proposalDigest(claims.sub, { action }) !== claims.digest) {
    return new Refusal(
      "grant_mismatch",
      "This grant is for another action. Run exactly what was granted, or propose this one.",
    );
  }
  const facts = claims.facts && { key: claims.facts_key ?? "", values: claims.facts };
  const origins = new Origins({ answers: claims.origin_answers });
  const { verdict, asks, mandate, tool } = evaluateInForce(policy, { agent: claims.sub, action, facts, origins, now });
  const confirmWithinMs =
    claims.watched || tool?.confirm_within === undefined ? undefined : durationMs(tool.confirm_within);
  const ids = claims.standing_approvals;
  return {
    claims,
    principal,
    attempt,
    objection: watchedGrantObjection(claims, mandate) ?? objectionOf(verdict, claims.needs),
    covered: ids && { ids, targets: targetsOf({ verdict, asks }, claims.digest), policy },
    confirmWithinMs,
  };
}
