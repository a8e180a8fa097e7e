import type { InvalidEvent } from "../../platform/bus/records.js";
import type { Commit, Service, ServiceContext } from "../../platform/bus/service.js";
import { RETENTION_INTERVAL_MS } from "../../platform/db/retention.js";
import { Refusal } from "../../schemas/errors.js";
import type { BusEvent, NewEvent } from "../../schemas/events/envelope.js";
import { Label } from "../../schemas/primitives.js";
import { serveEvidence } from "./evidence/routes.js";
import { announceMandates } from "./mandates.js";
import type { Submission } from "./proposals/candidate.js";
import { applyEndings, type EndingEvent } from "./proposals/endings.js";
import { refusedEvent } from "./proposals/events.js";
import { judgeAll } from "./proposals/judging.js";
import { serveProposals } from "./proposals/routes.js";
import { applyOutcomes } from "./proposals/unconfirmed.js";
import { retain } from "./retention.js";
import { MIGRATIONS } from "./tables.js";
import { takeTurns } from "./turns.js";

const FROM_AUTHORIZATION = ["decision-recorded", "grant-redeemed", "grant-revoked", "outcome-reported"] as const;
const READS = ["action-proposed", ...FROM_AUTHORIZATION] as const;
type Reads = (typeof READS)[number];

function agentOf({ source }: { source: string }): string {
  return source.slice("agent:".length);
}

function refuse(invalid: InvalidEvent): NewEvent | undefined {
  if (invalid.name !== "action-proposed") return undefined;
  const id = Label.safeParse((invalid.data as { id?: unknown } | null)?.id).data ?? null;
  return refusedEvent(agentOf(invalid), id, invalid.id, new Refusal(invalid.code, invalid.detail));
}

async function handle(context: ServiceContext, tx: Commit, events: BusEvent<Reads>[]): Promise<void> {
  const submissions: Submission[] = [];
  const endings: EndingEvent[] = [];
  const outcomes: BusEvent<"outcome-reported">[] = [];
  for (const event of events) {
    if (event.name === "action-proposed") {
      submissions.push({ agent: agentOf(event), proposal: event.data, via: "bus", traceparent: event.traceparent });
    } else if (event.name === "outcome-reported") {
      if (event.data.result === "unknown" || event.data.settles) outcomes.push(event);
    } else if (event.data.escalation_id) endings.push(event);
  }
  const policy = context.policy();
  const agents = [...submissions, ...[...endings, ...outcomes].map(({ data }) => data)].map(({ agent = "" }) => agent);
  takeTurns(tx, policy, agents);
  if (endings.length > 0) await applyEndings(tx, context, endings);
  if (outcomes.length > 0) await applyOutcomes(tx, context, policy, outcomes);
  if (submissions.length > 0) await judgeAll(tx, context, policy, submissions);
}

export const service: Service<Reads> = {
  name: "gate",
  migrations: MIGRATIONS,
  reads: READS,
  frontDoor: true,
  start(context): void {
    serveProposals(context);
    serveEvidence(context);
    announceMandates(context);
    context.consume({
      idempotent: FROM_AUTHORIZATION,
      awaited: ["decision-recorded", "grant-redeemed"],
      refuse,
      handle: (tx, events) => handle(context, tx, events),
    });
    context.every(RETENTION_INTERVAL_MS, () => retain(context));
  },
};
