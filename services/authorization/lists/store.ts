import type { Queryable } from "../../../platform/db/database.js";
import type { Escalation } from "../../../schemas/escalation.js";
import type { Identity } from "../../../schemas/roles.js";
import type { Page } from "../../../schemas/routes/route.js";
import type { Ending } from "../../../schemas/state.js";
import { toEscalation } from "../escalations/view.js";

export const MAX_COUNTED = 999;

const PAGE_SIZE = 30;
/** One search reads this many endings and no more, so that a rare word can't hold the database. */
const SEARCHED_AT_ONCE = 20_000;

export type Listing = Page<Escalation>;

export interface Search {
  text: string;
  status?: Ending;
}

/** Rows are ordered by a time, and their sequence number breaks ties. */
interface Position {
  at: Date;
  seq: number;
}

function cursorOf(position: Position | undefined): string | null {
  return position ? `${position.at.getTime()}-${position.seq}` : null;
}

function positionIn(cursor: string | null, start: string): [Date | string, string] {
  const [, atMs, seq] = /^(\d{1,14})-(\d{1,15})$/.exec(cursor ?? "") ?? [];
  return seq ? [new Date(Number(atMs)), seq] : [start, "0"];
}

function reviewerOf({ role, name }: Identity): string | null {
  return role === "reviewer" ? name : null;
}

function pageOf(rows: (Position & { raised: string; state: string })[]): Listing {
  const items = rows.slice(0, PAGE_SIZE).map(toEscalation);
  return { items, next: rows.length > PAGE_SIZE ? cursorOf(rows[PAGE_SIZE - 1]) : null };
}

export async function listPending(
  db: Queryable,
  viewer: Identity,
  after: string | null,
): Promise<Listing & { count: number }> {
  const pending = `"authorization".escalations where status = 'pending' and raised is not null and ($1::text is null or $1 = any(reviewers))`;
  const [rows, [counted]] = await Promise.all([
    db.query<Position & { raised: string; state: string }>(
      `select expires_at as at, seq, raised, state from ${pending} and expires_at >= $2 and (expires_at, seq) > ($2, $3)
       order by expires_at, seq limit ${PAGE_SIZE + 1}`,
      [reviewerOf(viewer), ...positionIn(after, "-infinity")],
    ),
    db.query<{ count: number }>(`select count(*) from (select from ${pending} limit ${MAX_COUNTED + 1}) as few`, [
      reviewerOf(viewer),
    ]),
  ]);
  return { ...pageOf(rows), count: counted?.count ?? 0 };
}

/** The newest ending comes first. Each word must be somewhere in the escalation's summary. */
export async function searchHistory(
  db: Queryable,
  viewer: Identity,
  { text, status }: Search,
  after: string | null,
): Promise<Listing> {
  const older = `"authorization".escalations where raised is not null and ended_at <= $1 and (ended_at, seq) < ($1, $2)
    order by ended_at desc, seq desc`;
  const position = positionIn(after, "infinity");
  const patterns = text
    .toLowerCase()
    .split(/[\s\0]+/)
    .map((word) => `%${word.replace(/[\\%_]/g, "\\$&")}%`);
  const page = pageOf(
    await db.query(
      `select at, seq, raised, state from (select ended_at as at, * from ${older} limit ${SEARCHED_AT_ONCE}) as recent
       where ($3::text is null or $3 = any(reviewers)) and ($4::text is null or status = $4) and summary like all($5::text[])
       order by at desc, seq desc limit ${PAGE_SIZE + 1}`,
      [...position, reviewerOf(viewer), status ?? null, patterns],
    ),
  );
  if (page.next) return page;
  const [edge] = await db.query<Position>(
    `select ended_at as at, seq from ${older} offset ${SEARCHED_AT_ONCE - 1} limit 1`,
    position,
  );
  return { ...page, next: cursorOf(edge) };
}
