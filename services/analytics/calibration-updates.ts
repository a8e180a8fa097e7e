import type { Commit } from "../../platform/bus/service.js";
import type { Transaction } from "../../platform/db/database.js";
import { derivedId } from "../../schemas/ids.js";
import { ALL_TIME } from "./counting/buckets.js";
import { splitSeries } from "./counting/delta.js";
import { calibrationOf, subjectOf } from "./figures/calibration.js";
import { type AddedSums, readSums } from "./rollups.js";
import { lockForWriting } from "./store.js";

const UPDATES_A_COMMIT = 200;

export function noteChangedCalibrations(tx: Transaction, addedSums: AddedSums): void {
  const keys = [...addedSums.values()]
    .flatMap((accounts) => [...accounts.keys()].map(splitSeries))
    .flatMap(([dimension, key]) => (dimension === "calibration" ? [key] : []));
  if (keys.length === 0) return;
  tx.write("insert into analytics.changed_calibrations select unnest($1::text[]) on conflict do nothing", [keys]);
}

/** Sends each changed record to the review page, and returns true if more are waiting. */
export async function announceCalibrations(tx: Commit, now: () => Date): Promise<boolean> {
  const waiting = await tx.query("select from analytics.changed_calibrations order by key limit 1");
  if (waiting.length === 0) return false;
  lockForWriting(tx);
  const changed = await tx.query<{ key: string }>(
    `delete from analytics.changed_calibrations
     where key = any(array(select key from analytics.changed_calibrations order by key limit ${UPDATES_A_COMMIT}))
     returning key`,
  );
  const keys = changed.map(({ key }) => key);
  const records = await readSums(tx, { range: ALL_TIME, dimension: "calibration", keys, measures: "all" });
  // The time is read under the write lock, so that a later time always means a later record.
  const as_of = now().toISOString();
  for (const [key, sums] of records) {
    const bins = calibrationOf(sums).bins.map(({ stated: _, ...bin }) => bin);
    const data = { ...subjectOf(key), bins, as_of };
    tx.emit({ name: "calibration-updated", id: derivedId(key, as_of), key: derivedId(key), data });
  }
  return keys.length === UPDATES_A_COMMIT;
}
