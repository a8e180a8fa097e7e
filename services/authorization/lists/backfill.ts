import type { ServiceContext } from "../../../platform/bus/service.js";
import { columns } from "../../../platform/db/columns.js";
import { toState } from "../escalations/view.js";
import { listColumnsOf } from "./columns.js";

/** An escalation can be a megabyte, so few are read at once. */
const BATCH = 100;

/** Fills in the lists' columns for rows that an earlier release wrote, newest first. Returns true if there may be more. */
export function fillListColumns({ commit }: ServiceContext): Promise<boolean> {
  return commit(async (tx) => {
    const rows = await tx.query<{ id: string; raised: string; state: string }>(
      `select id, raised, state from "authorization".escalations where tool is null and raised is not null
       order by seq desc limit ${BATCH} for update skip locked`,
    );
    if (rows.length === 0) return false;
    const filled = rows.map((row) => ({ id: row.id, ...listColumnsOf(toState(row)) }));
    tx.write(
      `update "authorization".escalations as stored
       set summary = given.summary, tool = given.tool, clause = given.clause, awaits = string_to_array(given.awaits, ' ')
       from unnest($1::text[], $2::text[], $3::text[], $4::text[], $5::text[]) as given (id, summary, tool, clause, awaits)
       where stored.id = given.id`,
      columns(filled, "id", "summary", "tool", "clause", "awaits"),
    );
    return rows.length === BATCH;
  });
}
