import type { BusEvent } from "../../schemas/events/envelope.js";
import { derivedId } from "../../schemas/ids.js";
import type { Queryable } from "../db/database.js";

/** The run is part of a run event's identity, because an agent may number each run's events from one. */
export function identityOf(event: BusEvent): string {
  const { source, name, id } = event;
  const ofRun = event.name === "run-started" || event.name === "worker-stepped" || event.name === "unit-finished";
  return ofRun ? derivedId(source, name, id, event.data.run) : derivedId(source, name, id);
}

/** Drops the events that this service has handled before, and marks the rest in the transaction that handles them. */
export async function unseen<Each extends BusEvent>(
  tx: Queryable,
  service: string,
  events: readonly Each[],
  idempotent: readonly string[] = [],
  identify: (event: BusEvent) => string = identityOf,
): Promise<Each[]> {
  const ids = events.map((event) => (idempotent.includes(event.name) ? undefined : identify(event)));
  const checked = ids.filter((id) => id !== undefined);
  if (checked.length === 0) return [...events];
  const rows = await tx.query<{ id: string }>(
    `insert into "${service}".seen select unnest($1::uuid[]) on conflict do nothing returning replace(id::text, '-', '') as id`,
    [checked.sort()],
  );
  const fresh = new Set(rows.map(({ id }) => id));
  return events.filter((_, index) => {
    const id = ids[index];
    return id === undefined || fresh.delete(id);
  });
}
