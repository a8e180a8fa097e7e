import type { ServiceContext } from "../../../platform/bus/service.js";
import { batched } from "../../../platform/db/batcher.js";
import { toPage } from "../../../platform/http/paging.js";
import { liveScopes } from "../../../platform/stops/store.js";
import { Refusal } from "../../../schemas/errors.js";
import type { NewEvent } from "../../../schemas/events/envelope.js";
import { escalationIdOf } from "../../../schemas/ids.js";
import { RESERVED_ID_PREFIX } from "../../../schemas/proposal.js";
import { gateRoutes, MAX_WAIT_SECONDS } from "../../../schemas/routes/gate.js";
import type { ProposalState } from "../../../schemas/state.js";
import type { LoadInputs } from "../check.js";
import { advise } from "./advice.js";
import { withdrawalEvent } from "./events.js";
import { isWhole, refOf, toState, type WholeRecord } from "./record.js";
import { listRecords, loadRecords } from "./store.js";
import type { Submit } from "./submit.js";

/** A stored state can be large, so a read is weighed as if it were. That puts 32 of one agent's in a batch. */
const BYTES_PER_READ = 8 * 1024;
const NOT_FOUND = new Refusal("not_found", "This agent has no proposal with this id.");

export function serveProposals(context: ServiceContext, submit: Submit, loadInputs: LoadInputs): void {
  const { http, db, commit, clock, policy, waiters, signer, publicUrl } = context;
  const stateOf = (record: WholeRecord): ProposalState => toState(record, signer, publicUrl());

  const read = batched(
    async (refs: { agent: string; id: string }[]) => {
      const records = await loadRecords(db, refs);
      return refs.map((ref) => records.get(refOf(ref)));
    },
    ({ agent }) => ({ caller: agent, bytes: BYTES_PER_READ }),
  );
  const emit = batched(
    (events: NewEvent[]) =>
      commit(async (tx) => {
        tx.emit(...events);
        return events;
      }),
    ({ key }) => ({ caller: key, bytes: 0 }),
  );

  async function stateWhenDecided(
    agent: string,
    id: string,
    seconds = 0,
    hangUp?: (listener: () => void) => void,
  ): Promise<ProposalState | Refusal> {
    const wait = { waitMs: Math.min(seconds, MAX_WAIT_SECONDS) * 1000, hangUp };
    const record = await waiters.until(
      escalationIdOf(agent, id),
      wait,
      () => read({ agent, id }),
      (found) => found?.status !== "pending",
    );
    return isWhole(record) ? stateOf(record) : NOT_FOUND;
  }

  http.serve(gateRoutes.propose, async ({ principal: { name: agent }, body, query, traceparent, hangUp }) => {
    const state = await submit.overHttp({ agent, proposal: body, traceparent });
    if (state instanceof Refusal) return state;
    return state.status === "pending" && query.wait ? stateWhenDecided(agent, body.id, query.wait, hangUp) : state;
  });

  http.serve(gateRoutes.getProposal, ({ principal, params, query, hangUp }) =>
    stateWhenDecided(principal.name, params.id, query.wait, hangUp),
  );

  http.serve(gateRoutes.listProposals, async ({ principal, query }) => {
    const records = await listRecords(db, principal.name, { ...query, limit: query.limit + 1 });
    const fitting = Math.min(query.limit, records.filter(isWhole).length);
    return toPage(records, fitting, (record) => stateOf(record as WholeRecord));
  });

  http.serve(gateRoutes.withdraw, async ({ principal: { name: agent }, params: { id }, traceparent }) => {
    const state = await stateWhenDecided(agent, id);
    if (state instanceof Refusal) return state;
    if (id.startsWith(RESERVED_ID_PREFIX)) {
      return new Refusal("forbidden", "This is the bus's own question. To end it, report the action's outcome.");
    }
    if (state.status === "pending" || state.grant)
      await emit({ ...withdrawalEvent(agent, id, state.escalation?.id), traceparent });
    return state;
  });

  http.serve(gateRoutes.check, async ({ principal: { name: agent }, body: { proposal, mandate } }) =>
    advise(loadInputs, policy(), { agent, proposal, now: clock.now() }, mandate, mandate ? [] : await liveScopes(db)),
  );

  http.serve(
    gateRoutes.runEvent,
    async ({ principal, params: { run }, body: { id, type, ...fields }, traceparent }) => {
      const source = `agent:${principal.name}`;
      await emit({ name: type, id, source, key: principal.name, traceparent, data: { run, ...fields } } as NewEvent);
      return { id };
    },
  );
}
