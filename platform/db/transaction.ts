import type pg from "pg";
import type { Connection } from "./connection.js";
import type { Transaction, TransactionOptions } from "./database.js";

const IN_FAILED_TRANSACTION = "25P02";
const NO_TIME_LIMITS = "set local statement_timeout = 0; set local idle_in_transaction_session_timeout = 0";

/** The statements behind a failed one all say only that the transaction is aborted. */
function isAbortedTransaction(error: unknown): boolean {
  return (error as pg.DatabaseError | undefined)?.code === IN_FAILED_TRANSACTION;
}

/** BEGIN is sent with the first query, and writes with the next query or the COMMIT, so each await costs one round trip. */
export async function runTransaction<Result>(
  connection: Connection,
  work: (tx: Transaction) => Promise<Result>,
  { durable = true }: TransactionOptions = {},
): Promise<Result> {
  let begun = false;
  let ended = false;
  let abortedBy: Error | undefined;
  let failedWrite: Error | undefined;

  function causeOf(error: Error): Error {
    if (!isAbortedTransaction(error)) abortedBy = error;
    return abortedBy ?? error;
  }

  function onWritten(error: Error | undefined): void {
    if (error) failedWrite ??= causeOf(error);
  }

  function begin(): void {
    // By now the connection may be inside someone else's transaction.
    if (ended) throw new Error("A statement was issued after its transaction had ended.");
    if (begun) return;
    begun = true;
    connection.send("begin", [], onWritten);
    if (!durable) connection.send("set local synchronous_commit = off", [], onWritten);
  }

  function ask<Row>(text: string, params?: readonly unknown[]): Promise<Row[]> {
    return new Promise((resolve, reject) => {
      begin();
      connection.send(text, params, (error, result) => (error ? reject(causeOf(error)) : resolve(result.rows)));
      connection.flush();
    });
  }

  async function end(command: "commit" | "rollback"): Promise<string> {
    ended = true;
    try {
      return begun ? (await connection.ask(command, [])).command.toLowerCase() : command;
    } finally {
      connection.ignoreSilence = false;
    }
  }

  try {
    const result = await work({
      query: (text, params = []) => ask(text, params),
      write(text, params = []) {
        begin();
        connection.send(text, params, onWritten);
      },
      async script(text) {
        begin();
        connection.ignoreSilence = true;
        connection.send(NO_TIME_LIMITS, undefined, onWritten);
        await ask(text);
      },
    });
    if (failedWrite) throw failedWrite;
    // The server answers the COMMIT of an aborted transaction with ROLLBACK, and no error.
    if ((await end("commit")) !== "commit") throw abortedBy ?? new Error("The transaction was rolled back.");
    return result;
  } catch (error) {
    await end("rollback").catch(() => {
      connection.broken = true;
    });
    throw isAbortedTransaction(error) ? (abortedBy ?? error) : error;
  }
}
