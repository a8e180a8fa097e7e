import type { JSX } from "preact";
import { lengthWords, standingChoices } from "../../policy/standing/words.js";
import type { Escalation } from "../../schemas/escalation.js";
import type { Identity } from "../../schemas/roles.js";
import type { StandingOffer } from "../../schemas/standing.js";
import { listOf } from "../parts/wording.js";

/** A narrowing withdraws the offer, which was made for the agent's own action. */
export function offerOf({ report, votes }: Escalation): StandingOffer | undefined {
  return votes.some(({ disposition }) => disposition === "narrow") ? undefined : report.standing;
}

/** Each button only leads to the page that says what would be covered. */
export function LengthButtons({
  id,
  offer,
  current,
}: {
  id: string;
  offer: StandingOffer;
  current?: string;
}): JSX.Element {
  return (
    <div class="buttons lengths">
      {standingChoices(offer).map((length) => (
        <button
          type="submit"
          formaction={`/escalations/${id}/allow`}
          name="length"
          value={length}
          aria-pressed={current ? length === current : undefined}
        >
          {lengthWords(length).replace(/^f/, "F")}
          {!current && "…"}
        </button>
      ))}
    </div>
  );
}

/** Says what the other approvers mean for a standing approval, if there are any. */
export function quorumNote({ reviews, votes }: Escalation): string | undefined {
  const once = votes.filter(({ disposition, standing }) => disposition === "approve" && !standing);
  if (once.length > 0) {
    return `${listOf(once.map(({ reviewer }) => reviewer))} approved this call alone, so no later call would be covered.`;
  }
  const several = reviews.length > 1 || reviews.some(({ quorum }) => quorum > 1);
  return several ? "Every approver must allow it, and the shortest time counts." : undefined;
}

export function StandingOfferButtons({ escalation }: { escalation: Escalation }): JSX.Element | null {
  const offer = offerOf(escalation);
  if (!offer) return null;
  return (
    <div class="stack tight standing-offer">
      <h3>Approve, and allow calls like this</h3>
      <LengthButtons id={escalation.id} offer={offer} />
      <p class="hint">You see what it covers before you vote. Approve, above, is for this call alone.</p>
    </div>
  );
}

/** Says what came of the votes that asked for a standing approval. */
export function StandingGiven({
  escalation,
  viewer,
}: {
  escalation: Escalation;
  viewer: Identity;
}): JSX.Element | null {
  const { status, decision, votes } = escalation;
  const given = decision?.standing ?? [];
  if (given.length === 0) {
    const wanted = status === "approved" && votes.some(({ standing }) => standing);
    return wanted ? (
      <p class="muted">No later call is covered, since not every approver could or did allow it.</p>
    ) : null;
  }
  const mayOpen = given.filter(({ approvers }) => viewer.role !== "reviewer" || approvers.includes(viewer.name));
  return (
    <p>
      Calls like this were allowed too.{" "}
      {mayOpen.map(({ id }, index) => (
        <>
          <a href={`/standing-approvals/${id}`}>
            {given.length === 1 ? "See or revoke that" : `Approval ${index + 1}`}
          </a>{" "}
        </>
      ))}
    </p>
  );
}
