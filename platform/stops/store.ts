import { glob } from "../../policy/glob.js";
import type { Stop } from "../../schemas/stop.js";
import type { Queryable, Transaction } from "../db/database.js";
import type { Migrations } from "../db/migrate.js";

/**
 * Authorization writes the stops. The gate and the pages read them from the database and not from events, so a stop holds
 * from its commit even while the bus is down. The schema is their own, so that those services can start in any order.
 */
export const STOP_MIGRATIONS: Migrations = {
  schema: "stops",
  series: "service",
  scripts: [
    `create table stops.stops (
       id text collate "C" primary key,
       seq int8 generated always as identity,
       agents text not null,
       lifted boolean not null,
       record text not null
     );
     create index on stops.stops (seq) where not lifted;`,
  ],
};

export type StopScope = Pick<Stop, "id" | "agents">;

export function stopOf<Each extends StopScope>(stops: readonly Each[], agent: string): Each | undefined {
  return stops.find(({ agents }) => glob(agents)(agent));
}

/** The operator's reason is left out, because it may say what the agent is suspected of. */
export function stoppedMessage(agent: string, { id }: StopScope): string {
  return `The agent "${agent}" is stopped (stop ${id}). Only an operator can lift that.`;
}

/** Reads only what judging needs. In a transaction, issue it with the other reads, so that they share a round trip. */
export function liveScopes(db: Queryable): Promise<StopScope[]> {
  return db.query("select id, agents from stops.stops where not lifted order by seq");
}

export async function liveStopsAfter(
  db: Queryable,
  after: string,
  limit: number | null,
): Promise<{ seq: number; stop: Stop }[]> {
  const rows = await db.query<{ seq: number; record: string }>(
    "select seq, record from stops.stops where not lifted and seq > $1::int8 order by seq limit $2::int8",
    [after, limit],
  );
  return rows.map(({ seq, record }) => ({ seq, stop: JSON.parse(record) }));
}

/** Returns the stops that are on, oldest first. */
export async function liveStops(db: Queryable): Promise<Stop[]> {
  return (await liveStopsAfter(db, "0", null)).map(({ stop }) => stop);
}

export async function loadStop(db: Queryable, id: string): Promise<Stop | undefined> {
  const [row] = await db.query<{ record: string }>("select record from stops.stops where id = $1", [id]);
  return row && JSON.parse(row.record);
}

/** A lifted stop never changes again, so its two events can be saved in any order. */
export function saveStop(tx: Transaction, stop: Stop): void {
  tx.write(
    `insert into stops.stops (id, agents, lifted, record) values ($1, $2, $3, $4)
     on conflict (id) do update set lifted = $3, record = $4 where not stops.lifted`,
    [stop.id, stop.agents, stop.lifted !== undefined, JSON.stringify(stop)],
  );
}
