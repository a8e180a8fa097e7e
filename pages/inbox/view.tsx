import type { JSX } from "preact";
import { derivedId } from "../../schemas/ids.js";
import type { Identity } from "../../schemas/roles.js";
import { NO_CLAUSE, QUESTION } from "../../services/authorization/lists/columns.js";
import type { Filter, Kind } from "../../services/authorization/lists/filter.js";
import { type Group, MAX_QUEUED, type Queued, type QueuePage } from "../../services/authorization/lists/queue.js";
import type { Row } from "../../services/authorization/lists/rows.js";
import type { Page } from "../layout/layout.js";
import { Empty, More } from "../parts/basics.js";
import { Items } from "../parts/escalation-list.js";
import { Filters, isFiltered, listAddress } from "../parts/filters.js";
import { Keys } from "../parts/keys.js";
import { inWords, timeLeft } from "../parts/wording.js";

const KEYS = { "j k": "Move down and up", Enter: "Open the row", "/": "Search" };

interface InboxView {
  viewer: Identity;
  filter: Filter;
  kinds: Kind[];
  queue: Queued[];
  page: QueuePage;
  rows: Row[];
  now: Date;
}

function counted(count: number, { queue }: InboxView): string {
  return queue.length === MAX_QUEUED && count > 0 ? `${count}+` : String(count);
}

function LikeRequests({ group, filter, rows, now }: InboxView & { group: Group }): JSX.Element {
  const { kind, total, folded, shown } = group;
  const tool = kind.tool === QUESTION ? "Questions" : inWords(kind.tool);
  return (
    <div class="stack tight">
      <div class="row spread group">
        <h3>
          {tool} · {kind.agent}
          {kind.clause !== NO_CLAUSE && ` · ${kind.clause}`}
        </h3>
        {folded ? <a href={listAddress("/", { ...filter, ...kind })}>See all {total}</a> : total > 1 && total}
      </div>
      <Items rows={rows.filter((row) => shown.some(({ seq }) => seq === row.seq))} now={now} />
    </div>
  );
}

function Groups({
  title,
  unseen,
  groups,
  view,
}: {
  title: string;
  unseen?: boolean;
  groups: Group[];
  view: InboxView;
}): JSX.Element | null {
  if (groups.length === 0) return null;
  return (
    <>
      <h2 class={unseen ? "unseen" : "others"}>{title}</h2>
      {groups.map((group) => (
        <LikeRequests {...view} group={group} />
      ))}
    </>
  );
}

function Pager({ filter, page: { number, of } }: InboxView): JSX.Element | null {
  if (of === 1) return null;
  const address = (page: number): string => listAddress("/", { ...filter, page: page > 1 && page });
  return (
    <nav class="pager" aria-label="Pages">
      {number > 1 && (
        <a class="button" href={address(number - 1)}>
          More urgent
        </a>
      )}
      <span class="muted">
        Page {number} of {of}
      </span>
      {number < of && <More href={address(number + 1)} label="Less urgent" />}
    </nav>
  );
}

function Nothing({ viewer, filter }: InboxView): JSX.Element {
  if (isFiltered(filter)) {
    return (
      <Empty title="Nothing pending matches">
        Try fewer words, or <a href={listAddress("/history", filter)}>look in History</a>.
      </Empty>
    );
  }
  return (
    <Empty title={viewer.role === "reviewer" ? "Nothing is waiting for you" : "Nothing is waiting"}>
      When an agent needs a person, it appears here.
    </Empty>
  );
}

export function inboxPage(view: InboxView): Page {
  const { viewer, filter, kinds, queue, page, rows, now } = view;
  const waiting = queue.filter(({ awaitsViewer }) => awaitsViewer).length;
  const counts = [
    `${counted(waiting, view)} ${viewer.role === "reviewer" ? "for you" : "pending"}`,
    queue.length > waiting && `${counted(queue.length - waiting, view)} for others`,
    page.of > 1 && `page ${page.number} of ${page.of}`,
  ];
  const body = (
    <div class="list stack">
      <div class="inbox-head">
        <h1>Inbox</h1>
        <p id="counts" data-live class="muted">
          {queue.length > 0 && counts.filter(Boolean).join(" · ")}
        </p>
      </div>
      <Filters path="/" filter={filter} kinds={kinds} />
      <div id="queue" class="stack" data-queued={queue.map(({ seq }) => seq).join(" ")}>
        {queue.length === 0 && <Nothing {...view} />}
        <Groups title="Waiting" unseen groups={page.groups.filter((group) => group.awaitsViewer)} view={view} />
        <Groups title="Waiting for others" groups={page.groups.filter((group) => !group.awaitsViewer)} view={view} />
        <Pager {...view} />
      </div>
      <div id="arrivals" class="stack tight" hidden>
        <h2 class="others">New since you opened this</h2>
        <ul class="bare card items" />
      </div>
      <div id="arrived" role="status" />
      <Keys keys={KEYS} />
    </div>
  );
  const times = rows.map(({ escalation }) => timeLeft(escalation.expires_at, now).label);
  return {
    title: waiting > 0 ? `Inbox (${counted(waiting, view)})` : "Inbox",
    section: "Inbox",
    assets: [
      "parts/escalation-list.css",
      "inbox/inbox.css",
      "inbox/arrivals.js",
      "inbox/place.js",
      "parts/key-presses.js",
    ],
    version: derivedId(...times, ...queue.flatMap(({ seq, revision }) => [seq, revision])),
    body,
  };
}

/** An open inbox takes the present state of its rows from this page, wherever the queue has moved them. */
export function rowsPage(rows: Row[], now: Date): Page {
  return { title: "Inbox", assets: ["parts/escalation-list.css"], body: <Items rows={rows} now={now} /> };
}
