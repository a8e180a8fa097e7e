import { columns } from "../../platform/db/columns.js";
import type { Queryable, Transaction } from "../../platform/db/database.js";
import type { RunView } from "../../schemas/routes/analytics.js";
import type { Range } from "./counting/buckets.js";
import { type Case, isClosed } from "./counting/case.js";
import { FINDINGS } from "./counting/case-deltas.js";
import type { MetricDelta } from "./counting/delta.js";
import { type Run, runIdOf, type Unit } from "./counting/run.js";

const MAX_UNITS_SHOWN = 10_000;

/** Every writer locks this one row first, so no two can deadlock or merge the same case at once. */
export function lockForWriting(tx: Transaction): void {
  tx.write("select from analytics.ledger where one for update");
}

async function loadStates<State>(db: Queryable, table: "cases" | "runs", ids: string[]): Promise<Map<string, State>> {
  if (ids.length === 0) return new Map();
  const rows = await db.query<{ id: string; state: string }>(
    `select replace(id::text, '-', '') as id, state from analytics.${table} where id = any($1::uuid[])`,
    [ids],
  );
  return new Map(rows.map(({ id, state }) => [id, JSON.parse(state)]));
}

export function loadCases(db: Queryable, ids: string[]): Promise<Map<string, Case>> {
  return loadStates(db, "cases", ids);
}

export function loadRuns(db: Queryable, ids: string[]): Promise<Map<string, Run>> {
  return loadStates(db, "runs", ids);
}

export function saveCases(tx: Transaction, cases: ReadonlyMap<string, Case>): void {
  if (cases.size === 0) return;
  const rows = [...cases].map(([id, state]) => {
    const { decision, judged } = state;
    const finding = decision && FINDINGS[decision.status];
    const refused = finding === "wrong" || decision?.status === "evidence_requested";
    return {
      id,
      state: JSON.stringify(state),
      closedMs: isClosed(state) ? state.lastMs : null,
      verdictMs: finding && judged?.place.atMs,
      // Clauses match a verb whatever its case.
      tool: finding || refused ? judged?.tool?.toLowerCase() : null,
      refused,
    };
  });
  tx.write(
    `insert into analytics.cases
     select * from unnest($1::uuid[], $2::text[], $3::int8[], $4::int8[], $5::text[], $6::boolean[])
     on conflict (id) do update set (state, closed_ms, verdict_ms, tool, refused) =
       (excluded.state, excluded.closed_ms, excluded.verdict_ms, excluded.tool, excluded.refused)`,
    columns(rows, "id", "state", "closedMs", "verdictMs", "tool", "refused"),
  );
}

async function casesWhere(db: Queryable, condition: string, params: unknown[]): Promise<Case[]> {
  const rows = await db.query<{ state: string }>(`select state from analytics.cases where ${condition}`, params);
  return rows.map(({ state }) => JSON.parse(state));
}

/** Returns the newest cases that a person approved, narrowed or rejected. */
export function latestDecided(db: Queryable, { fromMs, toMs }: Range, limit: number): Promise<Case[]> {
  const condition = "verdict_ms >= $1 and verdict_ms < $2 order by verdict_ms desc, id desc limit $3";
  return casesWhere(db, condition, [fromMs, toMs, limit]);
}

export function refusedCalls(db: Queryable, tool: string, limit: number): Promise<Case[]> {
  return casesWhere(db, "refused and tool = $1 limit $2", [tool.toLowerCase(), limit]);
}

export function saveRuns(tx: Transaction, runs: ReadonlyMap<string, Run>): void {
  if (runs.size === 0) return;
  tx.write(
    `insert into analytics.runs select * from unnest($1::uuid[], $2::text[])
     on conflict (id) do update set state = excluded.state`,
    [[...runs.keys()], [...runs.values()].map((run) => JSON.stringify(run))],
  );
}

export function saveRunDeltas(tx: Transaction, deltas: readonly MetricDelta[]): void {
  const rows = new Map<string, { run: string; lastMs: number; deltas: Pick<MetricDelta, "atMs" | "measures">[] }>();
  for (const { run, atMs, measures } of deltas) {
    if (!run) continue;
    const row = rows.get(run) ?? { run, lastMs: atMs, deltas: [] };
    row.lastMs = Math.max(row.lastMs, atMs);
    row.deltas.push({ atMs, measures });
    rows.set(run, row);
  }
  if (rows.size === 0) return;
  const texts = [...rows.values()].map((row) => ({ ...row, deltas: JSON.stringify(row.deltas) }));
  tx.write(
    "insert into analytics.run_postings select * from unnest($1::uuid[], $2::int8[], $3::text[])",
    columns(texts, "run", "lastMs", "deltas"),
  );
}

export async function loadRunDeltas(db: Queryable, runs: string[]): Promise<Omit<Required<MetricDelta>, "accounts">[]> {
  if (runs.length === 0) return [];
  const rows = await db.query<{ run: string; deltas: string }>(
    "select replace(run::text, '-', '') as run, postings as deltas from analytics.run_postings where run = any($1::uuid[])",
    [runs],
  );
  return rows.flatMap(({ run, deltas }) => (JSON.parse(deltas) as MetricDelta[]).map((each) => ({ ...each, run })));
}

export function saveUnits(tx: Transaction, units: readonly Unit[]): void {
  if (units.length === 0) return;
  tx.write(
    `insert into analytics.units as known
     select run, unit, min(first_ms), max(last_ms), sum(steps), max(finish collate "C")
     from unnest($1::uuid[], $2::text[], $3::int8[], $4::int8[], $5::int[], $6::text[])
       as news (run, unit, first_ms, last_ms, steps, finish)
     group by run, unit
     on conflict (run, unit) do update set
       first_ms = least(known.first_ms, excluded.first_ms), last_ms = greatest(known.last_ms, excluded.last_ms),
       steps = known.steps + excluded.steps, finish = greatest(known.finish, excluded.finish)`,
    columns(units, "run", "unit", "firstMs", "lastMs", "steps", "finish"),
  );
}

export async function findRun(db: Queryable, agent: string, run: string): Promise<RunView | undefined> {
  const id = runIdOf(agent, run);
  const state = (await loadRuns(db, [id])).get(id);
  if (!state) return undefined;
  const units = await db.query<RunView["units"][number]>(
    `select unit, split_part(finish, e'\\t', 2) as worker, split_part(finish, e'\\t', 3) as routing_tier, steps
     from analytics.units where run = $1 order by first_ms, unit limit ${MAX_UNITS_SHOWN}`,
    [id],
  );
  return { agent, run, level: state.start?.level ?? null, escalated: state.escalated, units };
}
