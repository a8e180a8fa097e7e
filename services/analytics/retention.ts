import type { Queryable, Transaction } from "../../platform/db/database.js";
import { RETENTION_BATCH, retentionCutoff } from "../../platform/db/retention.js";
import type { Settings } from "../../schemas/config.js";
import { floorTo, HOUR_MS, MINUTE_MS } from "./counting/buckets.js";
import { DIMENSIONS } from "./counting/delta.js";
import { lockForWriting } from "./store.js";

const dimensions = DIMENSIONS.map((dimension) => `'${dimension}'`).join(", ");

/** Hourly and daily sums stay for good, and so do the ids by which repeats and known runs are recognized. */
const EXPIRED = {
  journal: "second_ms < $1",
  cases: "closed_ms < $1",
  run_postings: "last_ms < $1",
  units: "last_ms < $1",
  rollups: `dimension in (${dimensions}) and grain_ms = ${MINUTE_MS} and detail in (false, true) and bucket_ms < $1`,
};

/** Retention has removed the sums by the minute before this time, so only whole hours can be read there. */
export async function prunedBeforeMs(db: Queryable): Promise<number> {
  const [row] = await db.query<{ ms: number }>("select pruned_before_ms as ms from analytics.ledger where one");
  return row?.ms ?? 0;
}

/** Removes some of what is past its retention, and returns true if more may be left. */
export async function retain(tx: Transaction, retention: Settings["retention"], now: Date): Promise<boolean> {
  if (retention === "forever") return false;
  const beforeMs = floorTo(retentionCutoff(retention, now).getTime(), HOUR_MS);
  lockForWriting(tx);
  const gone = await Promise.all(
    Object.entries(EXPIRED).map(([table, condition]) =>
      tx.query(
        `delete from analytics.${table}
         where ctid = any(array(select ctid from analytics.${table} where ${condition} limit ${RETENTION_BATCH}))
         returning 1`,
        [beforeMs],
      ),
    ),
  );
  if (gone.some((rows) => rows.length > 0)) {
    tx.write("update analytics.ledger set pruned_before_ms = greatest(pruned_before_ms, $1) where one", [beforeMs]);
  }
  return gone.some((rows) => rows.length === RETENTION_BATCH);
}
