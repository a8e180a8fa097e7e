import { ok } from "node:assert/strict";
import pRetry from "p-retry";
import pg from "pg";
import { Fleet } from "./fleet.js";
import { CLIENTS, measure } from "./load.js";
import { type Figures, provision, type Stack, serve, usageOf } from "./stack.js";

/** The others read nothing of a permit. */
const SERVICES = ["gate", "audit", "analytics"];

/** Measures what one verdict over HTTP costs each part, with a process for each service. PostgreSQL must be on this machine. */
export async function cost(stack: Stack): Promise<Figures> {
  const env = await provision(stack);
  const served = await Promise.all(SERVICES.map((name) => serve(stack, env, name)));
  const fleet = new Fleet(served[0]?.url ?? "");
  const db = new pg.Client(env.DATABASE_URL);
  await db.connect();

  async function totalsAfterLoad(seconds: number): Promise<Figures> {
    await measure(fleet.verdict, { clients: CLIENTS, seconds });
    await pRetry(
      async () => {
        const handled = "select least((select count(*) from audit.events), (select count(*) from analytics.seen)) as n";
        ok(Number((await db.query(handled)).rows[0].n) >= fleet.proposals, "The audit or analytics is behind.");
      },
      { retries: 100, factor: 1 },
    );
    const { rows } = await db.query(
      `select pg_database_size(current_database()) as stored, pg_current_wal_lsn() - '0/0' as logged,
              array(select pid from pg_stat_activity where backend_type <> 'autovacuum worker') as pids`,
    );
    const { stored, logged, pids } = rows[0] as { stored: string; logged: string; pids: number[] };
    const microseconds = (pid: number): number => usageOf({ pid }).cpuS * 1e6;
    return {
      ...Object.fromEntries(served.map(({ pid }, n) => [`CPU of the ${SERVICES[n]}, µs`, microseconds(pid)])),
      "CPU of PostgreSQL, µs": pids.reduce((sum, pid) => sum + microseconds(pid), 0),
      "bytes stored": Number(stored),
      "bytes of write-ahead log": Number(logged),
    };
  }

  const before = await totalsAfterLoad(stack.seconds * 2);
  const warmUp = fleet.proposals;
  const after = await totalsAfterLoad(stack.seconds);
  await Promise.all([fleet.caller.close(), db.end(), ...served.map((each) => each.kill())]);
  const each = (name: string): number => (Number(after[name]) - Number(before[name])) / (fleet.proposals - warmUp);
  return Object.fromEntries(Object.keys(after).map((name) => [`One verdict: ${name}`, each(name)]));
}
