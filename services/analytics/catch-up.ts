import type { Transaction } from "../../platform/db/database.js";
import { agentSeries } from "./counting/by-agent.js";
import type { MetricDelta } from "./counting/delta.js";
import { addToRollups } from "./rollups.js";
import { lockForWriting } from "./store.js";

const ROWS_A_COMMIT = 100;

/**
 * An older release kept no sums by agent and clause, tool or trigger. This adds them from the journal that it wrote,
 * newest first, and returns true if more may be left.
 */
export async function catchUpByAgent(tx: Transaction): Promise<boolean> {
  const waiting = "from analytics.journal where not by_agent order by second_ms desc";
  if ((await tx.query(`select ${waiting} limit 1`)).length === 0) return false;
  lockForWriting(tx);
  const rows = await tx.query<{ postings: string }>(
    `update analytics.journal set by_agent = true
     where ctid = any(array(select ctid ${waiting} limit ${ROWS_A_COMMIT})) returning postings`,
  );
  addToRollups(
    tx,
    rows.flatMap(({ postings }): MetricDelta[] => JSON.parse(postings)),
    agentSeries,
  );
  return rows.length === ROWS_A_COMMIT;
}
