import type { Page } from "../../schemas/routes/route.js";

/** Ask for one row more than `limit`: that row is how the last page is told from the others. */
export function toPage<Row extends { seq: number }, Item>(
  rows: readonly Row[],
  limit: number,
  toItem: (row: Row) => Item,
): Page<Item> {
  const shown = rows.slice(0, limit);
  return { items: shown.map(toItem), next: rows.length > limit ? String(shown.at(-1)?.seq) : null };
}
