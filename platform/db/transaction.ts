import type pg from "pg";
import type { Connection } from "./connection.js";
import type { Transaction, TransactionOptions } from "./database.js";

const IN_FAILED_TRANSACTION = "25P02";
const NO_TIME_LIMITS = "set local statement_timeout = 0; set local idle_in_transaction_session_timeout = 0";

/** BEGIN leaves with the first query, and writes with the next query or the COMMIT: one round trip for each await. */
export async function runTransaction<Result>(
  connection: Connection,
  work: (tx: Transaction) => Promise<Result>,
  { durable = true }: TransactionOptions = {},
): Promise<Result> {
  let state = "unused" as "unused" | "open" | "ended";
  let abortedBy: Error | undefined;
  let failedWrite: Error | undefined;

  // The statements behind a failed one all say only that the transaction is aborted.
  function causeOf(error: Error): Error {
    if ((error as pg.DatabaseError).code !== IN_FAILED_TRANSACTION) abortedBy = error;
    return abortedBy ?? error;
  }

  function onWritten(error: Error | undefined): void {
    if (error) failedWrite ??= causeOf(error);
  }

  function begin(): void {
    // By now the connection may be inside someone else's transaction.
    if (state === "ended") throw new Error("A statement was issued after its transaction had ended.");
    if (state === "open") return;
    state = "open";
    connection.send(durable ? "begin" : "begin; set local synchronous_commit = off", undefined, onWritten);
  }

  function ask<Row>(text: string, params?: readonly unknown[]): Promise<Row[]> {
    return new Promise((resolve, reject) => {
      begin();
      connection.send(text, params, (error, result) => (error ? reject(causeOf(error)) : resolve(result.rows)));
      connection.flush();
    });
  }

  async function end(command: "commit" | "rollback"): Promise<string> {
    const unused = state === "unused";
    state = "ended";
    try {
      return unused ? command : (await connection.ask(command)).command.toLowerCase();
    } finally {
      connection.patient = false;
    }
  }

  let result: Result;
  try {
    result = await work({
      query: (text, params = []) => ask(text, params),
      write(text, params = []) {
        begin();
        connection.send(text, params, onWritten);
      },
      async script(text) {
        begin();
        connection.patient = true;
        connection.send(NO_TIME_LIMITS, undefined, onWritten);
        await ask(text);
      },
    });
    if (failedWrite) throw failedWrite;
  } catch (error) {
    await end("rollback").catch(() => {
      connection.broken = true;
    });
    throw error;
  }
  // The server answers the COMMIT of an aborted transaction with ROLLBACK, and no error.
  if ((await end("commit")) !== "commit") throw abortedBy ?? new Error("The transaction was rolled back.");
  return result;
}
