import { unseen } from "../../platform/bus/seen.js";
import type { Database, Transaction } from "../../platform/db/database.js";
import type { BusEvent } from "../../schemas/events/envelope.js";
import { UserError } from "../../schemas/user-error.js";
import { READS, type Reads } from "./counting/batch.js";
import { ingest } from "./ingest.js";

const EVENTS_A_BATCH = 2000;

/**
 * A consumer marks its events as seen before it takes the write lock, so the locks are taken in that order too.
 * Rows are deleted and not truncated, so that readers keep the old figures until the commit.
 */
const CLEAR = `
  lock table analytics.seen in exclusive mode;
  update analytics.ledger set pruned_before_ms = 0;
  create temporary table counted_before on commit drop as select id from analytics.seen;
  delete from analytics.seen;
  delete from analytics.rollups;
  delete from analytics.journal;
  delete from analytics.cases;
  delete from analytics.runs;
  delete from analytics.run_postings;
  delete from analytics.units;`;

export function isCounted(name: string): name is Reads {
  return READS.some((each) => each === name);
}

export interface Rebuilt {
  events: number;
  /** This many events had been counted before, and were not among those given. */
  forgotten: number;
}

/** Marks them as the bus does, so that those which it delivers later are known as repeats. */
async function count(tx: Transaction, events: readonly BusEvent<Reads>[]): Promise<number> {
  const fresh = await unseen(tx, "analytics", events);
  await ingest(tx, fresh);
  return fresh.length;
}

/** Replaces every figure with what these events give, in one transaction. If reading them throws, nothing changes. */
export function rebuild(
  db: Database,
  events: AsyncIterable<BusEvent<Reads>> | Iterable<BusEvent<Reads>>,
  { mayForget }: { mayForget: boolean },
): Promise<Rebuilt> {
  return db.transaction(async (tx) => {
    await tx.script(CLEAR);
    let counted = 0;
    const batch: BusEvent<Reads>[] = [];
    for await (const event of events) {
      if (batch.push(event) === EVENTS_A_BATCH) counted += await count(tx, batch.splice(0));
    }
    counted += await count(tx, batch);
    const [{ forgotten } = { forgotten: 0 }] = await tx.query<{ forgotten: number }>(
      "select count(*) as forgotten from counted_before as old where not exists (select from analytics.seen where id = old.id)",
    );
    if (forgotten > 0 && !mayForget) {
      throw new UserError(
        `The export lacks ${forgotten} of the events that analytics has counted, so nothing was changed. Stop analytics, export again and rebuild from that; or add --partial to let those events go.`,
      );
    }
    return { events: counted, forgotten };
  });
}
