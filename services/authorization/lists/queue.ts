import type { Queryable } from "../../../platform/db/database.js";
import type { Identity } from "../../../schemas/roles.js";
import { type Filter, filterParameters, type Kind, MATCHES_FILTER } from "./filter.js";

/** The queue holds this many. A search or a filter reaches the others. */
export const MAX_QUEUED = 1000;
export const PAGE_SIZE = 30;
/** In a queue of several pages a group shows this many rows, so that a flood of one kind hides no other. */
const FOLDED_SIZE = 5;

/** This is enough of a pending escalation to give it its place. */
export interface Queued extends Kind {
  id: string;
  seq: number;
  /** It is false once only other people can move it on. */
  awaitsViewer: boolean;
  /** This changes with each vote and hand-over. */
  revision: number;
}

/** A group holds like requests: those of one agent, tool and clause. */
export interface Group {
  kind: Kind;
  awaitsViewer: boolean;
  total: number;
  /** It is true if the group has rows that no page of this queue shows. */
  folded: boolean;
  shown: Queued[];
}

export interface QueuePage {
  number: number;
  of: number;
  groups: Group[];
}

/** Those that wait for the viewer come first, and among them the nearest deadline. */
export function loadQueue(db: Queryable, viewer: Identity, filter: Filter): Promise<Queued[]> {
  return db.query<Queued>(
    `select id, seq, agent, coalesce(tool, '') as tool, coalesce(clause, '') as clause, octet_length(state) as revision,
       ($1::text is null or $1 = any(coalesce(awaits, reviewers))) as "awaitsViewer"
     from "authorization".escalations where status = 'pending' and raised is not null and ${MATCHES_FILTER}
     order by "awaitsViewer" desc, expires_at, seq limit ${MAX_QUEUED}`,
    filterParameters(viewer, filter),
  );
}

function kindKey({ agent, tool, clause }: Kind): string {
  return JSON.stringify([agent, tool, clause]);
}

function groupsOf(queue: readonly Queued[]): Group[] {
  const mostShown = queue.length > PAGE_SIZE && new Set(queue.map(kindKey)).size > 1 ? FOLDED_SIZE : Infinity;
  const groups = new Map<string, Group>();
  for (const queued of queue) {
    const { agent, tool, clause, awaitsViewer } = queued;
    const key = `${awaitsViewer} ${kindKey(queued)}`;
    const group = groups.get(key) ?? {
      kind: { agent, tool, clause },
      awaitsViewer,
      total: 0,
      folded: false,
      shown: [],
    };
    groups.set(key, group);
    group.total += 1;
    if (group.shown.length < mostShown) group.shown.push(queued);
    else group.folded = true;
  }
  return [...groups.values()];
}

/** A group stands where its most urgent row would. A page past the end gives the last, since a queue shrinks. */
export function pageOf(queue: readonly Queued[], wanted: number): QueuePage {
  const groups = groupsOf(queue);
  const rows = groups.flatMap(({ shown }) => shown);
  const of = Math.max(1, Math.ceil(rows.length / PAGE_SIZE));
  const number = Math.min(wanted, of);
  const onPage = new Set(rows.slice((number - 1) * PAGE_SIZE, number * PAGE_SIZE));
  const cut = groups.map((group) => ({ ...group, shown: group.shown.filter((row) => onPage.has(row)) }));
  return { number, of, groups: cut.filter(({ shown }) => shown.length > 0) };
}

/** Picks what to decide next: the first of `below` that still waits, or else the top of the page, or of the queue. */
export function nextIn(queue: readonly Queued[], page: number, below: readonly number[]): Queued | undefined {
  const candidates = [
    ...below.flatMap((seq) => queue.find((queued) => queued.seq === seq) ?? []),
    ...pageOf(queue, page).groups.flatMap(({ shown }) => shown),
    ...queue,
  ];
  return candidates.find(({ awaitsViewer }) => awaitsViewer);
}
