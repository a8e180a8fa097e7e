import type { ServiceContext } from "../../../platform/bus/service.js";
import { batched } from "../../../platform/db/batcher.js";
import { Refusal } from "../../../schemas/errors.js";
import type { Escalation } from "../../../schemas/escalation.js";
import type { Identity } from "../../../schemas/roles.js";
import type { Page } from "../../../schemas/routes/route.js";
import { toUse } from "../grants/record.js";
import { loadGrants } from "../grants/store.js";
import { chanceOfBeingAsked } from "./catching-up.js";
import { LockedEscalations, NOT_FOUND } from "./locked.js";
import { allRegistered, markSources, SOURCE_WAIT_MS, SOURCES_WAKE_KEY } from "./sources.js";
import { type EscalationState, reviewersOf } from "./state.js";
import { listStates, loadStates } from "./store.js";
import { grantIdIfAny, viewOf, visibleReviewers } from "./view.js";
import { alsoIds, type VoteRequest } from "./vote-request.js";

/** How long a read or a vote waits for a routing that is probably on its way, and a read for one that only may be. */
const ROUTING_WAIT = { waitMs: 5000 };
const BRIEF_WAIT = { waitMs: 300 };
const ID_PATTERN = /^esc_[0-9a-f]{32}$/;

type Found = EscalationState | null | undefined;
type VoteResult = EscalationState | Refusal | "early";

/** Reads escalations and takes votes, for the API and the web inbox alike. */
export class Escalations {
  readonly #context: ServiceContext;
  readonly #load: (id: string) => Promise<Found>;
  readonly #cast: (attempt: { id: string; request: VoteRequest; lastTry: boolean }) => Promise<VoteResult>;

  constructor(context: ServiceContext) {
    this.#context = context;
    this.#load = batched(async (ids: string[]) => {
      const states = await loadStates(context.db, ids);
      return ids.map((id) => states.get(id));
    });
    this.#cast = batched((attempts) =>
      context.commit(async (tx) => {
        const ids = attempts.flatMap(({ id, request }) => [id, ...alsoIds(request.vote)]);
        const locked = await LockedEscalations.open(tx, context, ids);
        const results = attempts.map(({ id, request, lastTry }): VoteResult => {
          if (!lastTry && this.#chanceOfRouting(locked.current(id), [request.reviewer]) === "likely") return "early";
          const result = locked.vote(id, request);
          if (!(result instanceof Refusal)) return result.state;
          if (result !== NOT_FOUND) locked.recordRefusal(id, request, result);
          return result;
        });
        await locked.close();
        return results;
      }),
    );
  }

  /** A caller that has heard of a snapshot can name it, and the read then waits for exactly that one. */
  async read(id: string, viewer: Identity, snapshot?: number): Promise<Escalation | Refusal> {
    if (!ID_PATTERN.test(id)) return NOT_FOUND;
    const { waiters, policy } = this.#context;
    const people = visibleReviewers(viewer, policy());
    const load = (): Promise<Found> => this.#load(id);
    const chance = (found: Found): ReturnType<typeof chanceOfBeingAsked> => {
      if (!found || snapshot === undefined) return this.#chanceOfRouting(found, people);
      return found.status === "pending" && found.snapshot < snapshot ? "likely" : "none";
    };
    const isSettled = (found: Found): boolean => chance(found) !== "possible" || (!!found && isRoutedTo(found, people));
    let state = await waiters.until(id, BRIEF_WAIT, load, isSettled);
    if (chance(state) === "likely")
      state = await waiters.until(id, ROUTING_WAIT, load, (found) => chance(found) !== "likely");
    if (!state || !isRoutedTo(state, people)) return NOT_FOUND;
    return (await this.#views([state]))[0] as Escalation;
  }

  async list(viewer: Identity, query: Parameters<typeof listStates>[2]): Promise<Page<Escalation>> {
    const { db, policy } = this.#context;
    const { rows, more } = await listStates(db, visibleReviewers(viewer, policy()), query);
    return { items: await this.#views(rows.map(({ state }) => state)), next: more ? String(rows.at(-1)?.seq) : null };
  }

  async vote(id: string, given: VoteRequest): Promise<Escalation | Refusal> {
    if (!ID_PATTERN.test(id)) return NOT_FOUND;
    const { waiters, db } = this.#context;
    const marked = (): ReturnType<typeof markSources> => markSources(db, given.vote.sources);
    const sources =
      given.vote.sources && (await waiters.until(SOURCES_WAKE_KEY, { waitMs: SOURCE_WAIT_MS }, marked, allRegistered));
    const request = { ...given, vote: { ...given.vote, sources } };
    const cast = (lastTry = false): Promise<VoteResult> => this.#cast({ id, request, lastTry });
    const tried = await waiters.until(id, ROUTING_WAIT, cast, (result) => result !== "early");
    const result = tried === "early" ? await cast(true) : tried;
    if (result === "early") return NOT_FOUND;
    if (result instanceof Refusal) return result;
    const grant_id = grantIdIfAny(result);
    return viewOf(result, grant_id === undefined ? undefined : { grant_id, status: "unused" });
  }

  #chanceOfRouting(state: Found, people: readonly string[] = []): ReturnType<typeof chanceOfBeingAsked> {
    if (!state) return state === undefined ? "likely" : "none";
    return chanceOfBeingAsked(state, people, this.#context.policy(), this.#context.clock.now());
  }

  async #views(states: readonly EscalationState[]): Promise<Escalation[]> {
    const grants = await loadGrants(
      this.#context.db,
      states.flatMap((state) => grantIdIfAny(state) ?? []),
    );
    return states.map((state) => {
      const grant = grants.get(grantIdIfAny(state) ?? "");
      return viewOf(state, grant && toUse(grant));
    });
  }
}

function isRoutedTo(state: EscalationState, people: readonly string[] | undefined): boolean {
  return people === undefined || reviewersOf(state).some((reviewer) => people.includes(reviewer));
}
