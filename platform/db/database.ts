/**
 * Both drivers give the same values. A parameter is a string, number, boolean, null or Date, or an array of those.
 * In results, `int8` is a number, `numeric` a string, `timestamptz` a Date and an array an array.
 */
export interface Queryable {
  /** Runs one statement. It is prepared once for each connection, so `text` must be constant, with values in `params`. */
  query<Row>(text: string, params?: readonly unknown[]): Promise<Row[]>;
}

/** Statements run in the order in which they were issued. Those issued together (`Promise.all`) share a round trip. */
export interface Transaction extends Queryable {
  /** Queues a statement whose rows nobody needs. It is sent with the next query or the commit, and if it fails, so does the transaction. */
  write(text: string, params?: readonly unknown[]): void;
  /** Runs several statements without parameters, for migrations. */
  script(text: string): Promise<void>;
}

export interface TransactionOptions {
  /** False skips the commit's fsync, for work that is safe to lose and do again. */
  durable?: boolean;
}

export interface Database extends Queryable {
  /** The isolation is read committed. Inside `work` use only `tx`: the embedded database has one connection, and would wait for ever. */
  transaction<Result>(work: (tx: Transaction) => Promise<Result>, options?: TransactionOptions): Promise<Result>;
  /** Tells the other processes on this database, at best effort. The payload is under 8,000 bytes. */
  notify(channel: string, payload: string): void;
  /** `onPayload` gets null after a lost connection, when notifications may have been missed. */
  listen(channel: string, onPayload: (payload: string | null) => void): Promise<void>;
  /** This is false after a failed write, as on a full disk, until a trial write succeeds. */
  takesWrites(): Promise<boolean>;
  /** Only an embedded bus on PostgreSQL has this. Once it has grown, another process may have written meanwhile. */
  timesLocked?(): number;
  close(): Promise<void>;
}

/** The database did not answer, or could not write: the same work may succeed later. Any other error is the work's own. */
export class DatabaseUnavailable extends Error {}

/** Returns the server's error code behind a `DatabaseUnavailable`. */
export function sqlState(error: unknown): string | undefined {
  return ((error as Error).cause as { code?: string } | undefined)?.code;
}
