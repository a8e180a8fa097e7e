import type { ServiceContext } from "../../../platform/bus/service.js";
import { batched } from "../../../platform/db/batcher.js";
import { Refusal } from "../../../schemas/errors.js";
import type { Escalation } from "../../../schemas/escalation.js";
import type { Identity } from "../../../schemas/roles.js";
import type { Page } from "../../../schemas/routes/route.js";
import { toUse } from "../grants/record.js";
import { loadGrants } from "../grants/store.js";
import type { Ballot } from "./ballot.js";
import { Docket, NOT_FOUND } from "./docket.js";
import { awaitsHandOver, type EscalationState, reviewersOf } from "./state.js";
import { listStates, loadStates } from "./store.js";
import { grantIdIfAny, seesFor, viewOf } from "./view.js";

/** How long a read or a vote waits for a routing that it has outrun. */
const ROUTING_WAIT = { waitMs: 5000 };
const ID_PATTERN = /^esc_[0-9a-f]{32}$/;

type Found = EscalationState | null | undefined;

/** Reading and voting, for the API and the web inbox alike. */
export class Escalations {
  readonly #context: ServiceContext;
  readonly #load: (id: string) => Promise<Found>;
  readonly #cast: (cast: {
    id: string;
    ballot: Ballot;
    lastTry: boolean;
  }) => Promise<EscalationState | Refusal | "early">;

  constructor(context: ServiceContext) {
    this.#context = context;
    this.#load = batched(async (ids: string[]) => {
      const states = await loadStates(context.db, ids);
      return ids.map((id) => states.get(id));
    });
    this.#cast = batched((casts) =>
      context.commit(async (tx) => {
        const docket = await Docket.open(
          tx,
          context,
          casts.map(({ id }) => id),
        );
        const results = casts.map(({ id, ballot, lastTry }) => {
          if (!lastTry && this.#outrun(docket.current(id), [ballot.reviewer])) return "early" as const;
          const result = docket.vote(id, ballot);
          if (!(result instanceof Refusal)) return result.state;
          if (result !== NOT_FOUND) docket.recordRefusal(id, ballot, result);
          return result;
        });
        await docket.close();
        return results;
      }),
    );
  }

  async read(id: string, viewer: Identity): Promise<Escalation | Refusal> {
    if (!ID_PATTERN.test(id)) return NOT_FOUND;
    const { waiters, policy } = this.#context;
    const people = seesFor(viewer, policy());
    const state = await waiters.until(
      id,
      ROUTING_WAIT,
      () => this.#load(id),
      (found) => !this.#outrun(found, people),
    );
    if (!state || !isRoutedTo(state, people)) return NOT_FOUND;
    return (await this.#views([state]))[0] as Escalation;
  }

  async list(viewer: Identity, query: Parameters<typeof listStates>[2]): Promise<Page<Escalation>> {
    const { db, policy } = this.#context;
    const { rows, more } = await listStates(db, seesFor(viewer, policy()), query);
    return { items: await this.#views(rows.map(({ state }) => state)), next: more ? String(rows.at(-1)?.seq) : null };
  }

  async vote(id: string, ballot: Ballot): Promise<Escalation | Refusal> {
    if (!ID_PATTERN.test(id)) return NOT_FOUND;
    const cast = (lastTry: boolean): Promise<EscalationState | Refusal | "early"> =>
      this.#cast({ id, ballot, lastTry });
    const tried = await this.#context.waiters.until(
      id,
      ROUTING_WAIT,
      () => cast(false),
      (result) => result !== "early",
    );
    const result = tried === "early" ? await cast(true) : tried;
    if (result === "early") return NOT_FOUND;
    if (result instanceof Refusal) return result;
    const grant_id = grantIdIfAny(result);
    return viewOf(result, grant_id === undefined ? undefined : { grant_id, status: "unused" });
  }

  #outrun(state: Found, people: readonly string[] | undefined): boolean {
    if (!state) return state === undefined;
    return !isRoutedTo(state, people) && awaitsHandOver(state, this.#context.clock.now());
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
