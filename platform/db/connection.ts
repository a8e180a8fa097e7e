import pg from "pg";
import { DatabaseUnavailable } from "./database.js";
import { parameterEncoder } from "./parameters.js";

/**
 * SQLSTATEs after which the same work may succeed: a lost connection, a deadlock, a full disk, a shutdown or a time-out,
 * an I/O error, a standby after a failover, and a lock that could not be had. A disk quota comes as an internal error.
 */
const RETRYABLE = /^(08|40|53|57|58|XX|25006|25P03|25P04|55P03)/;

const statements = new Map<string, { name: string; encode: ReturnType<typeof parameterEncoder> }>();

/** Built from its parts, because `pg` makes a costly copy of a configuration object. */
function queryOf(text: string, params: readonly unknown[] | undefined): pg.Query {
  if (!params) return new pg.Query(text);
  let statement = statements.get(text);
  if (statement === undefined) {
    statement = { name: `s${statements.size}`, encode: parameterEncoder(text) };
    statements.set(text, statement);
  }
  return Object.assign(new pg.Query(text, statement.encode(params)), { name: statement.name });
}

export function unavailable(cause: Error): DatabaseUnavailable {
  // A refused connection to a name with several addresses has a code and no message.
  const reason = cause.message || (cause as NodeJS.ErrnoException).code;
  return new DatabaseUnavailable(`The database is unavailable: ${reason}`, { cause });
}

export type Reply = (error: Error | undefined, result: pg.QueryResult) => void;

/** One pipelined connection. Statements gather in its socket's buffer until `flush`, and leave in one write. */
export class Connection {
  /** It must not go back into the pool. */
  broken = false;
  /** Lifts the limit on silence, for a migration. */
  patient = false;
  /** Statements that wait in the buffer. */
  private unsent = 0;
  private flushing = false;
  private unanswered = 0;
  private failure: Error | undefined;
  private readonly watchdog: NodeJS.Timeout | undefined;

  constructor(
    private readonly client: pg.Client,
    silenceLimitMs: number | undefined,
  ) {
    client.on("error", (error) => {
      this.broken = true;
      this.failure ??= error;
    });
    if (silenceLimitMs === undefined) return;
    // After its goodbye pg waits for the server to hang up, which a silent one never does.
    const { stream } = client.connection;
    stream.once("finish", () => stream.destroy());
    this.watchdog = setTimeout(() => {
      if (this.unanswered <= this.unsent || this.patient) return;
      stream.destroy(new Error(`no answer within ${silenceLimitMs / 1000} s`));
    }, silenceLimitMs).unref();
  }

  /** With `params`, even none, the text is one statement and is prepared. Without, it may be several. */
  send(text: string, params: readonly unknown[] | undefined, reply: Reply): void {
    const query = queryOf(text, params);
    if (this.unsent++ === 0) this.client.connection.stream.cork();
    this.unanswered++;
    const callback: Reply = (error, result) => {
      this.unanswered--;
      this.watchdog?.refresh();
      reply(error ? this.classify(error) : undefined, result);
    };
    this.client.query(Object.assign(query, { callback }));
  }

  /** Waits for the end of this turn, so that statements issued together leave together. */
  flush(): void {
    if (this.flushing || this.unsent === 0) return;
    this.flushing = true;
    process.nextTick(() => {
      this.flushing = false;
      this.unsent = 0;
      this.watchdog?.refresh();
      this.client.connection.stream.uncork();
    });
  }

  ask(text: string, params?: readonly unknown[]): Promise<pg.QueryResult> {
    return new Promise((resolve, reject) => {
      this.send(text, params, (error, result) => (error ? reject(error) : resolve(result)));
      this.flush();
    });
  }

  private classify(error: Error): Error {
    const fromServer = error instanceof pg.DatabaseError;
    // A migration by another replica changed the columns of a statement that this connection has prepared.
    const stalePlan = fromServer && error.routine === "RevalidateCachedQuery";
    if (!fromServer || stalePlan || error.severity === "FATAL" || error.severity === "PANIC") {
      this.broken = true;
      return unavailable(this.failure ?? error);
    }
    if (!RETRYABLE.test(error.code ?? "")) return error;
    // A new connection may find the new primary.
    if (error.code === "25006") this.broken = true;
    return unavailable(error);
  }
}
