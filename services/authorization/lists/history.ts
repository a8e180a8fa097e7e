import type { Queryable } from "../../../platform/db/database.js";
import type { Identity } from "../../../schemas/roles.js";
import type { Page } from "../../../schemas/routes/route.js";
import type { Ending } from "../../../schemas/state.js";
import { type Filter, filterParameters, MATCHES_FILTER } from "./filter.js";
import { loadRows, type Row } from "./rows.js";

const PAGE_SIZE = 30;
/** One search reads this many endings and no more, so that a rare word can't hold the database. */
const SEARCHED_AT_ONCE = 20_000;

export type HistoryFilter = Filter & { status?: Ending };

/** Rows are ordered by a time, and their sequence number breaks ties. */
interface Position {
  at: Date;
  seq: number;
}

function cursorOf(position: Position | undefined): string | null {
  return position ? `${position.at.getTime()}-${position.seq}` : null;
}

function positionIn(cursor: string | null): [Date | string, string] {
  const [, atMs, seq] = /^(\d{1,14})-(\d{1,15})$/.exec(cursor ?? "") ?? [];
  return seq ? [new Date(Number(atMs)), seq] : ["infinity", "0"];
}

function olderThan(at: string, seq: string): string {
  return `"authorization".escalations where raised is not null and ended_at <= ${at} and (ended_at, seq) < (${at}, ${seq})
    order by ended_at desc, seq desc`;
}

/** The newest ending comes first. */
export async function searchHistory(
  db: Queryable,
  viewer: Identity,
  filter: HistoryFilter,
  after: string | null,
): Promise<Page<Row>> {
  const position = positionIn(after);
  const found = await db.query<Position>(
    `select at, seq from (select ended_at as at, * from ${olderThan("$6", "$7")} limit ${SEARCHED_AT_ONCE}) as recent
     where ${MATCHES_FILTER} and ($8::text is null or status = $8) order by at desc, seq desc limit ${PAGE_SIZE + 1}`,
    [...filterParameters(viewer, filter), ...position, filter.status ?? null],
  );
  const items = await loadRows(
    db,
    viewer,
    found.slice(0, PAGE_SIZE).map(({ seq }) => seq),
  );
  if (found.length > PAGE_SIZE) return { items, next: cursorOf(found[PAGE_SIZE - 1]) };
  const [edge] = await db.query<Position>(
    `select ended_at as at, seq from ${olderThan("$1", "$2")} offset ${SEARCHED_AT_ONCE - 1} limit 1`,
    position,
  );
  return { items, next: cursorOf(edge) };
}
