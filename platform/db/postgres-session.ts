import pg from "pg";
import { UserError } from "../../schemas/user-error.js";
import { Connection } from "./connection.js";
import { DatabaseUnavailable } from "./database.js";

const PING_INTERVAL_MS = 5_000;
const PING_LIMIT_MS = 4_000;

/**
 * `escbus doctor` tells an older replica by its connections' name. A release that adds what older replicas would ignore
 * takes the next number, and adds the last name to the earlier ones.
 */
export const APPLICATION_NAME = "escbus/2";
export const EARLIER_APPLICATION_NAMES = ["escbus"];

export function clientConfig(url: string): pg.ClientConfig {
  if (!/^postgres(ql)?:\/\//.test(url)) {
    throw new UserError("DATABASE_URL must look like postgres://USER:PASSWORD@HOST:5432/DATABASE.");
  }
  return {
    connectionString: url,
    fallback_application_name: APPLICATION_NAME,
    connectionTimeoutMillis: 10_000,
    keepAlive: true,
    keepAliveInitialDelayMillis: 10_000,
  };
}

/** Says why a first connection failed, without the password. */
export function explainRefusal(url: string, failure: unknown): UserError {
  if (failure instanceof UserError) return failure;
  const error = (failure instanceof DatabaseUnavailable ? failure.cause : failure) as NodeJS.ErrnoException;
  if (error.code === "ERR_INVALID_URL" || error instanceof URIError) {
    return new UserError("DATABASE_URL is not a valid URL: percent-encode any / ? # or % in its password.");
  }
  if (error.syscall === "open") return new UserError(`DATABASE_URL names a file that can't be read: ${error.path}.`);
  const { host, port, user, database } = new pg.Client({ connectionString: url });
  const server = `PostgreSQL at ${host}:${port}`;
  if (error.code === "3D000") {
    return new UserError(`${server} has no database "${database}": create it, or correct DATABASE_URL.`);
  }
  if (error.code === "28P01" || error.message.startsWith("SASL")) {
    return new UserError(`${server} refused the password of "${user}": correct it in DATABASE_URL.`);
  }
  if (error instanceof pg.DatabaseError) {
    return new UserError(`${server} refused the connection (${error.message}): mend that, or correct DATABASE_URL.`);
  }
  return new UserError(
    `${server} can't be reached (${error.code ?? error.message}): start it, or correct DATABASE_URL.`,
  );
}

export interface Session {
  client: pg.Client;
  connection: Connection;
  close(): Promise<void>;
}

/** Opens a connection outside the pool, for state that lives in a session. It is pinged, since a silent loss would go unseen. */
export async function openSession(url: string, onLost?: () => void): Promise<Session> {
  const client = new pg.Client({ ...clientConfig(url), pipeline: true });
  await client.connect();
  const connection = new Connection(client, PING_LIMIT_MS);
  let closed = false;
  const ping = setInterval(() => connection.ask("select").catch(() => {}), PING_INTERVAL_MS).unref();
  client.once("end", () => {
    clearInterval(ping);
    if (!closed) onLost?.();
  });
  return {
    client,
    connection,
    async close() {
      closed = true;
      await client.end();
    },
  };
}
