import type { Queryable } from "../../platform/db/database.js";
import { covering, termsOf } from "../../policy/standing/cover.js";
import { isClausesNeed } from "../../policy/standing/offer.js";
import { lengthWords, standingChoices } from "../../policy/standing/words.js";
import type { StandingOffer } from "../../schemas/standing.js";
import { hasApproved, isOpen, mayApprove } from "./progress.js";
import { pendingIdsOf, readViews } from "./store.js";
import type { EscalationView } from "./view.js";
import { timeInUtc } from "./wording.js";

/** A narrowing withdraws the offer, and nobody may allow more of what they can't read. */
export function offerOf({ escalation, narrowing, masked }: EscalationView): StandingOffer | undefined {
  return narrowing || masked ? undefined : escalation.report.standing;
}

export function offerText(view: EscalationView): string | undefined {
  const offer = offerOf(view);
  if (!offer) return undefined;
  const lengths = new Intl.ListFormat("en-GB", { type: "disjunction" }).format(standingChoices(offer).map(lengthWords));
  return `On the page you can also allow calls like this ${lengths}.`;
}

export function givenText({ ending }: EscalationView): string | undefined {
  const given = ending?.decision.standing ?? [];
  const until = given
    .map((approval) => approval.until)
    .sort()
    .at(-1);
  const where = given.every(({ run }) => run !== undefined) ? " in this run" : "";
  return until && `Calls like this are allowed${where} until ${timeInUtc(until)} at the latest.`;
}

/** Lists the pending calls that a standing approval would cover. Authorization checks each again when it gets the vote. */
export async function pendingCovered(
  db: Queryable,
  view: EscalationView,
  { reviewer, length, now }: { reviewer: string; length: string; now: Date },
): Promise<EscalationView[]> {
  const offer = offerOf(view);
  if (!offer) return [];
  const terms = termsOf(offer, [length], now).map((each) => ({ ...each, used: 0 }));
  const ids = (await pendingIdsOf(db, offer.agent)).filter((id) => id !== view.escalation.id);
  const others = [...(await readViews(db, ids)).values()];
  others.sort((a, b) => a.escalation.raised_at.localeCompare(b.escalation.raised_at));
  return others.filter((other) => {
    const call = offerOf(other);
    const open = isOpen(other, now) && mayApprove(other.routing, reviewer) && !hasApproved(other, reviewer);
    const needsNoMore = other.escalation.report.triggers.every((reason) => !reason.need || isClausesNeed(reason));
    return call && open && needsNoMore && covering(call, terms, now) !== undefined;
  });
}
