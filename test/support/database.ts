import { pino } from "pino";
import { openPostgres } from "../../platform/db/postgres.js";

/** The product's own pool on `url`, closed when the test ends. */
export async function openDatabase({ onTestFinished }, url) {
  const db = await openPostgres(url, { log: pino({ enabled: false }) });
  onTestFinished(() => db.close());
  return db;
}
