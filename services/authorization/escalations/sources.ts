import type { Commit, ServiceContext } from "../../../platform/bus/service.js";
import { columns } from "../../../platform/db/columns.js";
import type { Queryable } from "../../../platform/db/database.js";
import type { BusEvent } from "../../../schemas/events/envelope.js";
import type { CitedSource, Vote } from "../../../schemas/vote.js";

/** A vote that cites an unknown source waits this long, since the news of a registration may be on its way. */
export const SOURCE_WAIT_MS = 1000;
export const SOURCES_WAKE_KEY = "sources";

/** Keeps the ids of the sources that the gate has registered. */
export function storeSources(
  tx: Commit,
  { waiters }: ServiceContext,
  events: readonly BusEvent<"source-registered">[],
): void {
  if (events.length === 0) return;
  const sources = events.map(({ data }) => data.source);
  tx.write(
    `insert into "authorization".sources select * from unnest($1::text[], $2::text[]) on conflict do nothing`,
    columns(sources, "source_id", "version"),
  );
  tx.afterCommit(() => waiters.wake([SOURCES_WAKE_KEY]));
}

/** A vote's sources, with a mark on each that is not registered. */
export async function markSources(db: Queryable, sources: Vote["sources"]): Promise<CitedSource[] | undefined> {
  if (!sources?.length) return sources;
  const known = await db.query<{ id: string; version: string }>(
    `select id, version from unnest($1::text[], $2::text[]) as cited (id, version) join "authorization".sources using (id, version)`,
    columns(sources, "source_id", "version"),
  );
  return sources.map((source) =>
    known.some(({ id, version }) => id === source.source_id && version === source.version)
      ? source
      : { ...source, registered: false },
  );
}

export function allRegistered(sources: readonly CitedSource[] = []): boolean {
  return sources.every(({ registered }) => registered !== false);
}
