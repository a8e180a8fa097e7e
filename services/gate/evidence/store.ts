import type { Queryable } from "../../../platform/db/database.js";
import { RETENTION_BATCH } from "../../../platform/db/retention.js";
import type { RegisteredSource } from "../../../policy/claims.js";
import type { Facts, Source } from "../../../schemas/evidence.js";

export type SourceRef = Pick<Source, "source_id" | "version">;

export function supersededBy({ source_id, supersedes }: Source): SourceRef | undefined {
  return typeof supersedes === "string" ? { source_id, version: supersedes } : supersedes;
}

/** Returns false if that version was there already. */
export async function insertSource(db: Queryable, source: Source): Promise<boolean> {
  const earlier = supersededBy(source);
  const rows = await db.query(
    "insert into gate.sources values ($1, $2, $3, $4, $5, $6) on conflict do nothing returning 1",
    [
      source.source_id,
      source.version,
      JSON.stringify(source),
      source.effective_date ? new Date(Math.max(0, Date.parse(source.effective_date))) : null,
      earlier?.source_id ?? null,
      earlier?.version ?? null,
    ],
  );
  return rows.length > 0;
}

export type FindSource = (sourceId: string, version: string) => RegisteredSource | undefined;

/** A version is superseded once a version that replaces it, directly or through others, is in effect. */
export async function loadSources(db: Queryable, refs: readonly SourceRef[], now: Date): Promise<FindSource> {
  if (refs.length === 0) return () => undefined;
  const rows = await db.query<{ source: string; superseded: boolean }>(
    `select source, exists (
       with recursive later as (
         select id, version, effective_at from gate.sources as next
         where next.supersedes_id = sources.id and next.supersedes_version = sources.version
         union
         select next.id, next.version, next.effective_at from later
         join gate.sources as next on next.supersedes_id = later.id and next.supersedes_version = later.version
       )
       select from later where coalesce(effective_at <= $3, true)
     ) as superseded
     from (select distinct * from unnest($1::text[], $2::text[])) as wanted (id, version)
     join gate.sources using (id, version)`,
    [refs.map(({ source_id }) => source_id), refs.map(({ version }) => version), now],
  );
  const sources = rows.map(({ source, superseded }): RegisteredSource => ({ ...JSON.parse(source), superseded }));
  const byRef = new Map(sources.map((source) => [`${source.source_id}\n${source.version}`, source]));
  return (sourceId, version) => byRef.get(`${sourceId}\n${version}`);
}

export async function saveFacts(db: Queryable, facts: readonly Facts[]): Promise<void> {
  const latest = [...new Map(facts.map((each) => [each.key, each])).values()];
  await db.query(
    `insert into gate.facts select * from unnest($1::text[], $2::text[], $3::timestamptz[]) order by 1
     on conflict (key) do update set facts = excluded.facts, valid_until = excluded.valid_until`,
    [latest.map(({ key }) => key), latest.map((each) => JSON.stringify(each)), latest.map((each) => each.valid_until)],
  );
}

/** Stale facts are as good as missing. */
export async function loadFacts(db: Queryable, keys: readonly string[], now: Date): Promise<Map<string, Facts>> {
  if (keys.length === 0) return new Map();
  const rows = await db.query<{ key: string; facts: string }>(
    "select key, facts from gate.facts where key = any($1::text[]) and valid_until > $2",
    [keys, now],
  );
  return new Map(rows.map(({ key, facts }) => [key, JSON.parse(facts)]));
}

export async function removeStaleFacts(db: Queryable, now: Date): Promise<number> {
  const rows = await db.query(
    `delete from gate.facts where valid_until < $1
       and key in (select key from gate.facts where valid_until < $1 limit ${RETENTION_BATCH}) returning 1`,
    [now],
  );
  return rows.length;
}
