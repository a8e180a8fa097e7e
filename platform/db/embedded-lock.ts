import type { Logger } from "pino";
import { UserError } from "../../schemas/user-error.js";
import { type Database, DatabaseUnavailable, type Queryable, sqlState } from "./database.js";
import type { Session } from "./postgres-session.js";

const LOCK_ID = "hashtextextended('escbus embedded mode', 0)";
const LOCK_NOT_AVAILABLE = "55P03";
const RETRY_MS = 500;

/** The server needs a moment to see that a killed holder is gone, and keepalives to see that its machine is. */
const TAKE_LOCK = `set lock_timeout = '1s';
  set tcp_keepalives_idle = 10; set tcp_keepalives_interval = 5; set tcp_keepalives_count = 3;
  select pg_advisory_lock(${LOCK_ID})`;

/** Returns the id of the server process through which an embedded bus holds this database, if one does. */
export async function embeddedLockHolder(db: Queryable): Promise<number | undefined> {
  const [row] = await db.query<{ pid: number }>(
    `select pid from pg_locks
     where locktype = 'advisory' and granted and objsubid = 1 and (classid::int8 << 32 | objid::int8) = ${LOCK_ID}
       and database = (select oid from pg_database where datname = current_database())`,
  );
  return row?.pid;
}

export interface LockOptions {
  log: Logger;
  connect(onLost: () => void): Promise<Session>;
  /** Another process took the lock while the connection was down, so this one must stop. */
  onTaken(): void;
}

/**
 * Keeps a second embedded bus off `db`. The lock ends with its connection, as at a restart of the server, and is then
 * taken again. Until it is, the returned database refuses all work.
 */
export async function withEmbeddedLock(db: Database, { log, connect, onTaken }: LockOptions): Promise<Database> {
  let session: Session | undefined;
  let ownPid: number | undefined;
  let timesLocked = 0;
  let retry: NodeJS.Timeout | undefined;
  let retrying: Promise<void> | undefined;
  let closed = false;

  async function take(): Promise<boolean> {
    const opened: Session = await connect(() => {
      if (session !== opened) return;
      session = undefined;
      log.warn("the lock on the database was lost; requests are refused until it is taken again");
      retryLater();
    });
    try {
      const [backend] = (await opened.connection.ask("select pg_backend_pid() as pid")).rows;
      await opened.connection.ask(TAKE_LOCK);
      [session, ownPid] = [opened, backend.pid];
      timesLocked += 1;
      return true;
    } catch (error) {
      await opened.close();
      if (sqlState(error) === LOCK_NOT_AVAILABLE) return false;
      throw error;
    }
  }

  async function retake(): Promise<void> {
    if (await take()) return log.info("the lock on the database is held again");
    // After a cut in the network, the server may not yet know that our own connection is gone.
    const holder = await embeddedLockHolder(db);
    if (holder === undefined || holder === ownPid) retryLater();
    else onTaken();
  }

  function retryLater(): void {
    if (closed) return;
    retry = setTimeout(() => {
      retrying = retake().catch(retryLater);
    }, RETRY_MS);
  }

  function whileLocked<Result>(work: () => Promise<Result>): Promise<Result> {
    return session ? work() : Promise.reject(new DatabaseUnavailable("The lock on the database was lost."));
  }

  if (!(await take())) {
    throw new UserError(
      "Another escbus is already serving this database: stop it. To run several processes, move to a cluster on Kafka.",
    );
  }
  return {
    ...db,
    query: (text, params) => whileLocked(() => db.query(text, params)),
    transaction: (work, options) => whileLocked(() => db.transaction(work, options)),
    timesLocked: () => timesLocked,
    async close() {
      closed = true;
      clearTimeout(retry);
      await retrying;
      await db.close().finally(() => session?.close());
    },
  };
}
