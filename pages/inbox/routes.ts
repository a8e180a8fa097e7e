import type { ServiceContext } from "../../platform/bus/service.js";
import { Refusal } from "../../schemas/errors.js";
import { loadKinds } from "../../services/authorization/lists/filter.js";
import { loadQueue, nextIn, PAGE_SIZE, pageOf } from "../../services/authorization/lists/queue.js";
import { loadRows } from "../../services/authorization/lists/rows.js";
import { filterIn, listAddress } from "../parts/filters.js";
import type { Pages } from "../server/pages.js";
import { inboxPage, rowsPage } from "./view.js";

/** An open inbox shows one page, and at most as many arrivals. */
const MAX_NAMED_ROWS = 2 * PAGE_SIZE;

function numbersIn(query: URLSearchParams, name: string): number[] {
  const numbers = (query.get(name) ?? "").split(" ").filter((text) => /^[1-9]\d{0,14}$/.test(text));
  return numbers.slice(0, MAX_NAMED_ROWS).map(Number);
}

export function serveInbox({ db, clock }: ServiceContext, pages: Pages): void {
  pages.serve("GET /", async ({ session: viewer, query }) => {
    const filter = filterIn(query);
    if (filter instanceof Refusal) return filter;
    const [queue, kinds] = await Promise.all([loadQueue(db, viewer, filter), loadKinds(db, viewer, "pending")]);
    const page = pageOf(queue, numbersIn(query, "page")[0] ?? 1);
    const seqs = page.groups.flatMap(({ shown }) => shown.map(({ seq }) => seq));
    return inboxPage({ viewer, filter, kinds, queue, page, rows: await loadRows(db, viewer, seqs), now: clock.now() });
  });

  pages.serve("GET /inbox/rows", async ({ session, query }) =>
    rowsPage(await loadRows(db, session, numbersIn(query, "seq")), clock.now()),
  );

  pages.serve("GET /inbox/next", async ({ session, query }) => {
    const filter = filterIn(query);
    if (filter instanceof Refusal) return filter;
    const queue = await loadQueue(db, session, filter);
    const next = nextIn(queue, numbersIn(query, "page")[0] ?? 1, numbersIn(query, "below"));
    return { redirect: next ? `/escalations/${next.id}` : listAddress("/", filter) };
  });
}
