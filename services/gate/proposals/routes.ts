import { setImmediate as nextTurn } from "node:timers/promises";
import type { ServiceContext } from "../../../platform/bus/service.js";
import { batched } from "../../../platform/db/batcher.js";
import { toPage } from "../../../platform/http/paging.js";
import { Refusal } from "../../../schemas/errors.js";
import type { NewEvent } from "../../../schemas/events/envelope.js";
import { escalationIdOf } from "../../../schemas/ids.js";
import { RESERVED_ID_PREFIX } from "../../../schemas/proposal.js";
import { gateRoutes, MAX_WAIT_SECONDS } from "../../../schemas/routes/gate.js";
import type { ProposalState } from "../../../schemas/state.js";
import { takeTurns } from "../turns.js";
import { advise } from "./advice.js";
import type { Submission } from "./candidate.js";
import { withdrawalEvent } from "./events.js";
import { judgeAll } from "./judging.js";
import { isWhole, refOf, toState, type WholeRecord } from "./record.js";
import { listRecords, loadRecords } from "./store.js";

const NOT_FOUND = new Refusal("not_found", "This agent has no proposal with this id.");

export function serveProposals(context: ServiceContext): void {
  const { http, db, commit, clock, policy, waiters, signer, publicUrl } = context;
  const stateOf = (record: WholeRecord): ProposalState => toState(record, signer, publicUrl());

  const submit = batched(async (submissions: Submission[]) => {
    const { states } = await commit(async (tx) => {
      const today = policy();
      takeTurns(
        tx,
        today,
        submissions.map(({ agent }) => agent),
      );
      const records = await judgeAll(tx, context, today, submissions);
      // Grants are signed while the commit is written. Nobody is given one unless it succeeds.
      return { states: nextTurn().then(() => records.map((each) => (each instanceof Refusal ? each : stateOf(each)))) };
    });
    return states;
  });
  const read = batched(async (refs: { agent: string; id: string }[]) => {
    const records = await loadRecords(db, refs);
    return refs.map((ref) => records.get(refOf(ref)));
  });
  const emit = batched((events: NewEvent[]) =>
    commit(async (tx) => {
      tx.emit(...events);
      return events;
    }),
  );

  async function awaited(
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
    const state = await submit({ agent, proposal: body, via: "http", traceparent });
    if (state instanceof Refusal) return state;
    return state.status === "pending" && query.wait ? awaited(agent, body.id, query.wait, hangUp) : state;
  });

  http.serve(gateRoutes.getProposal, ({ principal, params, query, hangUp }) =>
    awaited(principal.name, params.id, query.wait, hangUp),
  );

  http.serve(gateRoutes.listProposals, async ({ principal, query }) => {
    const records = await listRecords(db, principal.name, { ...query, limit: query.limit + 1 });
    const fitting = Math.min(query.limit, records.filter(isWhole).length);
    return toPage(records, fitting, (record) => stateOf(record as WholeRecord));
  });

  http.serve(gateRoutes.withdraw, async ({ principal: { name: agent }, params: { id }, traceparent }) => {
    const state = await awaited(agent, id);
    if (state instanceof Refusal) return state;
    if (id.startsWith(RESERVED_ID_PREFIX)) {
      return new Refusal("forbidden", "This is the bus's own question. To end it, report the action's outcome.");
    }
    if (state.status === "pending" || state.grant)
      await emit({ ...withdrawalEvent(agent, id, state.escalation?.id), traceparent });
    return state;
  });

  http.serve(gateRoutes.check, ({ principal: { name: agent }, body: { proposal, mandate } }) =>
    advise(db, policy(), { agent, proposal, now: clock.now() }, mandate),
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
