import type { ServiceContext } from "../../../platform/bus/service.js";
import { toPage } from "../../../platform/http/paging.js";
import { standingWords, termsWords } from "../../../policy/standing/words.js";
import { Refusal } from "../../../schemas/errors.js";
import type { Escalation } from "../../../schemas/escalation.js";
import { type Identity, sourceOf } from "../../../schemas/roles.js";
import type { Page } from "../../../schemas/routes/route.js";
import type { CoveredCall } from "../../../schemas/routes/standing.js";
import { MAX_PENDING_IN_ONE_VOTE, type StandingView } from "../../../schemas/standing.js";
import { Escalations } from "../escalations/escalations.js";
import { approversOf, type EscalationState } from "../escalations/state.js";
import { loadStates, pendingOf } from "../escalations/store.js";
import { viewOf } from "../escalations/view.js";
import { reviewsOf } from "../escalations/vote-request.js";
import { loadCalls, loadCounts } from "./calls.js";
import { asOfToday, endedEvents } from "./ending.js";
import { offerFor, wouldCover } from "./giving.js";
import { listOpen, loadApprovals, lockApproval, type StoredApproval, saveApprovals } from "./store.js";

const NOT_FOUND = new Refusal("not_found", "No standing approval that you may see has this id.");
const NOT_YOURS = new Refusal(
  "forbidden",
  "Only someone who gave this standing approval, or an operator, may revoke it.",
);

interface Paging {
  after?: string;
  limit: number;
}

function statusOf({ ended, until, count }: StoredApproval, used: number, now: Date): StandingView["status"] {
  if (ended) return ended.reason;
  if (count !== undefined && used >= count) return "used_up";
  return now < new Date(until) ? "live" : "expired";
}

/** Reads and revokes standing approvals, for the API and the web pages alike. */
export class StandingApprovals {
  readonly #context: ServiceContext;
  readonly #escalations: Escalations;

  constructor(context: ServiceContext) {
    this.#context = context;
    this.#escalations = new Escalations(context);
  }

  async list(
    viewer: Identity,
    { agent, after = "0", limit }: Paging & { agent?: string },
  ): Promise<Page<StandingView>> {
    const { db, clock } = this.#context;
    const approver = viewer.role === "reviewer" ? viewer.name : undefined;
    const live: { seq: number; view: StandingView }[] = [];
    let last: number | undefined = Number(after);
    // Some of those that have time left are used up, so a page can take several reads.
    while (last !== undefined && live.length <= limit) {
      const rows = await listOpen(db, { approver, agent, after: last, limit: limit + 1 }, clock.now());
      const views = await this.#views(rows.map(({ approval }) => approval));
      const found = rows.map(({ seq }, index) => ({ seq, view: views[index] as StandingView }));
      live.push(...found.filter(({ view }) => view.status === "live" && this.#maySee(viewer, view)));
      last = rows[limit]?.seq;
    }
    return toPage(live, limit, ({ view }) => view);
  }

  async read(id: string, viewer: Identity): Promise<StandingView | Refusal> {
    const [view] = await this.#views(await loadApprovals(this.#context.db, [id]));
    return view && this.#maySee(viewer, view) ? view : NOT_FOUND;
  }

  async calls(id: string, viewer: Identity, { after = "0", limit }: Paging): Promise<Page<CoveredCall> | Refusal> {
    const approval = await this.read(id, viewer);
    if (approval instanceof Refusal) return approval;
    const { db, clock } = this.#context;
    const calls = await loadCalls(db, approval, { after: Number(after), limit: limit + 1 }, clock.now());
    return toPage(
      calls.map((call) => ({ seq: call.number, call })),
      limit,
      ({ call }) => call,
    );
  }

  /** One that is used up can be revoked too, since its last grants may be unused. A repeat changes nothing. */
  async revoke(id: string, by: Identity): Promise<StandingView | Refusal> {
    const { commit, clock } = this.#context;
    const refusal = await commit(async (tx) => {
      const [approval] = await lockApproval(tx, id);
      if (!approval) return NOT_FOUND;
      if (by.role === "auditor" || !this.#maySee(by, approval)) return NOT_YOURS;
      const now = clock.now();
      if (approval.ended || now >= new Date(approval.until)) return undefined;
      const revoked: StoredApproval = {
        ...approval,
        ended: { reason: "revoked", by: sourceOf(by), at: now.toISOString() },
      };
      saveApprovals(tx, [revoked]);
      tx.emit(...endedEvents([revoked]));
      return undefined;
    });
    return refusal ?? this.read(id, by);
  }

  /** Says what a reviewer's vote would cover, and lists the pending calls among that which they could approve with it. */
  async preview(
    id: string,
    reviewer: string,
    length: string,
  ): Promise<{ words: string[]; pending: Escalation[] } | Refusal> {
    const { db, clock } = this.#context;
    const readable = await this.#escalations.read(id, { role: "reviewer", name: reviewer });
    if (readable instanceof Refusal) return readable;
    const policy = this.#context.policy();
    const state = (await loadStates(db, [id])).get(id);
    const offer = state ? offerFor(state, length, policy) : NOT_FOUND;
    if (offer instanceof Refusal) return offer;
    const awaitsReviewer = (other: EscalationState): boolean =>
      reviewsOf(other, reviewer, policy).some(
        (review) => !review.may_not_approve.includes(reviewer) && !approversOf(other, review).includes(reviewer),
      );
    const pending = (await pendingOf(db, offer.agent, reviewer)).filter(
      (other) => other.raised.id !== id && wouldCover(offer, length, other, clock.now()) && awaitsReviewer(other),
    );
    return {
      words: standingWords(offer, length),
      pending: pending.slice(0, MAX_PENDING_IN_ONE_VOTE).map((other) => viewOf(other)),
    };
  }

  #maySee({ role, name }: Identity, { approvers }: StoredApproval): boolean {
    if (role === "operator" || role === "auditor") return true;
    return role === "reviewer" && approvers.includes(name) && this.#context.policy().people.has(name);
  }

  async #views(approvals: readonly StoredApproval[]): Promise<StandingView[]> {
    const { db, clock, policy } = this.#context;
    const counts = await loadCounts(
      db,
      approvals.map(({ id }) => id),
    );
    const now = clock.now();
    return approvals.map((stored) => {
      const approval = asOfToday(stored, policy(), now);
      const used = counts.get(approval.id) ?? 0;
      return { ...approval, status: statusOf(approval, used, now), used, covers: termsWords(approval) };
    });
  }
}
