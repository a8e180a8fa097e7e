import type { Queryable } from "../../../platform/db/database.js";
import type { Identity } from "../../../schemas/roles.js";
import { searchable } from "./columns.js";

/** The choices of a filter come from this many rows. */
const SAMPLED = 2000;

export const FILTERED_COLUMNS = ["agent", "tool", "clause"] as const;

export type Kind = Record<(typeof FILTERED_COLUMNS)[number], string>;

/** An empty field leaves nothing out. */
export type Filter = Kind & { q: string };

/** Gives a LIKE pattern for each word. The punctuation that a row puts around its words is dropped, so a pasted row is found. */
export function patternsOf(text: string): string[] {
  return searchable(text)
    .split(/[\s\0]+/)
    .map((word) => word.replace(/^[“"]+(?=.)|(?<=[\p{L}\p{N}])[”":,.?…]+$|^·$/gu, ""))
    .map((word) => `%${word.replace(/[\\%_]/g, "\\$&")}%`);
}

/** This condition takes the first five parameters of its statement, which `filterParameters` gives. */
export const MATCHES_FILTER = `($1::text is null or $1 = any(reviewers)) and summary like all($2::text[])
  and ($3::text = '' or agent = $3) and ($4::text = '' or tool = $4) and ($5::text = '' or clause = $5)`;

export function reviewerOf({ role, name }: Identity): string | null {
  return role === "reviewer" ? name : null;
}

export function filterParameters(viewer: Identity, { q, agent, tool, clause }: Filter): unknown[] {
  return [reviewerOf(viewer), patternsOf(q), agent, tool, clause];
}

/** Finds the agents, tools and clauses that a list's filter can offer this viewer. */
export function loadKinds(db: Queryable, viewer: Identity, list: "pending" | "ended"): Promise<Kind[]> {
  const rows =
    list === "pending" ? "status = 'pending' order by expires_at" : "ended_at is not null order by ended_at desc";
  return db.query<Kind>(
    `select distinct agent, tool, clause from (
       select agent, tool, clause, reviewers from "authorization".escalations where raised is not null and ${rows} limit ${SAMPLED}
     ) as sample where tool is not null and ($1::text is null or $1 = any(reviewers))`,
    [reviewerOf(viewer)],
  );
}
