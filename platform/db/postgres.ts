import { setTimeout as sleep } from "node:timers/promises";
import type { Logger } from "pino";
import { UserError } from "../../schemas/user-error.js";
import type { Database } from "./database.js";
import { createPool, type Pool, SESSION_SETTINGS } from "./pool.js";
import { Listener } from "./postgres-listener.js";
import { clientConfig, explainRefusal, openSession } from "./postgres-session.js";

const SILENCE_LIMIT_MS = 15_000;
const MAX_UNSENT_NOTIFICATIONS = 10_000;
const NOTIFY_GAP_MS = 20;
const EMBEDDED_LOCK = "hashtextextended('escbus embedded mode', 0)";

/**
 * A frozen replica loses its locks after 8 s. A statement may outwait that, and ends on the server just before we would
 * cut its connection. `remote_apply` is the only level of commit that is stronger than `on`.
 */
const SETUP = `${SESSION_SETTINGS};
  set idle_in_transaction_session_timeout = '8s';
  set statement_timeout = ${SILENCE_LIMIT_MS - 1000};
  set default_transaction_isolation = 'read committed';
  select set_config('synchronous_commit', 'on', false) where current_setting('synchronous_commit') <> 'remote_apply'`;

/** Notifications take a lock on the whole server as they commit, so those that come soon after one statement share the next. */
function notifier(pool: Pool, log: Logger): Database["notify"] {
  let channels: string[] = [];
  let payloads: string[] = [];
  let sending = false;

  async function drain(): Promise<void> {
    while (channels.length > 0) {
      const batch = [channels, payloads];
      channels = [];
      payloads = [];
      await pool
        .query(
          `select set_config('synchronous_commit', 'off', true), count(pg_notify(channel, payload))
           from unnest($1::text[], $2::text[]) as batch (channel, payload)`,
          batch,
        )
        .catch((error: Error) => log.debug({ reason: error.message }, "Notifications were not sent"));
      await sleep(NOTIFY_GAP_MS);
    }
    sending = false;
  }

  return (channel, payload) => {
    if (channels.length >= MAX_UNSENT_NOTIFICATIONS) return;
    channels.push(channel);
    payloads.push(payload);
    if (!sending) queueMicrotask(drain);
    sending = true;
  };
}

export async function openPostgres(
  url: string,
  { log, maxConnections = 16 }: { log: Logger; maxConnections?: number },
): Promise<Database> {
  const pool = createPool({
    log,
    // A connection is worth keeping for the statements that it has prepared.
    config: { ...clientConfig(url), max: maxConnections, min: 2, idleTimeoutMillis: 60_000 },
    setup: SETUP,
    silenceLimitMs: SILENCE_LIMIT_MS,
  });
  const [server] = await pool.query<{ server_encoding: string }>("show server_encoding").catch((error) => {
    throw explainRefusal(url, error);
  });
  if (server?.server_encoding !== "UTF8") {
    await pool.close();
    throw new UserError(
      `The database has the encoding ${server?.server_encoding}, which can't hold every text: set DATABASE_URL to one created with ENCODING 'UTF8'.`,
    );
  }
  const listener = new Listener(url, log);
  return {
    query: pool.query,
    transaction: pool.transaction,
    notify: notifier(pool, log),
    listen: (channel, onPayload) => listener.listen(channel, onPayload),
    async close() {
      await Promise.all([listener.close(), pool.close()]);
    },
  };
}

/** Keeps a second embedded bus off this database. After `onLost` another may have it, and the caller must stop. */
export async function lockDatabase(url: string, onLost: () => void): Promise<() => Promise<void>> {
  let held = false;
  const session = await openSession(url, () => held && onLost()).catch((error) => {
    throw error instanceof UserError ? error : explainRefusal(url, error);
  });
  try {
    // The server needs a moment to see that a killed holder is gone, and keepalives to see that its machine is.
    await session.connection.ask(`set lock_timeout = '1s';
      set tcp_keepalives_idle = 10; set tcp_keepalives_interval = 5; set tcp_keepalives_count = 3;
      select pg_advisory_lock(${EMBEDDED_LOCK})`);
  } catch (error) {
    await session.close();
    if (((error as Error).cause as NodeJS.ErrnoException | undefined)?.code !== "55P03")
      throw explainRefusal(url, error);
    throw new UserError(
      "Another escbus is already serving this database: stop it, or set KAFKA_BROKERS on both to run them as a cluster.",
    );
  }
  held = true;
  return session.close;
}
