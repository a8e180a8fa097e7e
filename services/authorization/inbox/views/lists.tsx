import type { ComponentChildren, JSX } from "preact";
import type { Page } from "../../../../platform/http/pages/layout.js";
import { Badge, Empty, Moment } from "../../../../platform/http/pages/parts.js";
import type { Escalation } from "../../../../schemas/escalation.js";
import { derivedId } from "../../../../schemas/ids.js";
import type { Identity } from "../../../../schemas/roles.js";
import { Ending } from "../../../../schemas/state.js";
import { shortened, visibleLine } from "../../../../schemas/visible.js";
import { type Listing, MAX_COUNTED, MAX_SEARCH_LENGTH, type Search } from "../lists.js";
import { standingOf } from "../standing.js";
import { headline, inWords, listOf, STATUS_TONES, timeLeft } from "./wording.js";

function subjectOf({ operation, action, report }: Escalation): string {
  if (!operation) return report.author === "agent" ? `“${report.decision_required}”` : report.situation;
  const values = action && "tool" in action ? Object.values(action.arguments) : [];
  const named = operation.target ?? operation.counterparty ?? values.filter((value) => typeof value === "string");
  return [named].flat().join(", ");
}

function Item({
  escalation,
  note,
  children,
}: {
  escalation: Escalation;
  note: ComponentChildren;
  children: ComponentChildren;
}): JSX.Element {
  const subject = subjectOf(escalation);
  return (
    <li>
      <a href={`/escalations/${escalation.id}`}>
        <span class="item-title">{headline(escalation)}</span>
        <span class="item-state">{children}</span>
        {subject && <bdi class="item-subject">{visibleLine(shortened(subject, 200))}</bdi>}
        <span class="item-note">
          {escalation.agent} · {note}
        </span>
      </a>
    </li>
  );
}

function Pending({ escalations, now }: { escalations: Escalation[]; now: Date }): JSX.Element {
  return (
    <ul class="bare card items">
      {escalations.map((escalation) => {
        const { tone, label } = timeLeft(escalation.expires_at, now);
        const approvers = [...new Set(escalation.reviews.flatMap((review) => review.approvers))];
        const needs = `needs ${escalation.action ? listOf(escalation.needs) : "an answer"}`;
        return (
          <Item
            escalation={escalation}
            note={approvers.length > 0 ? `${needs} · ${listOf(approvers)} approved` : needs}
          >
            <Badge tone={tone}>{label}</Badge>
          </Item>
        );
      })}
    </ul>
  );
}

export function More({ href, label }: { href: string; label: string }): JSX.Element {
  return (
    <p class="more">
      <a class="button" href={href}>
        {label}
      </a>
    </p>
  );
}

export function inboxPage({ items, next, count }: Listing & { count: number }, viewer: Identity, now: Date): Page {
  const isDone = (escalation: Escalation): boolean => {
    const { mayVote, mayApprove, barred } = standingOf(escalation, viewer);
    return mayVote && !mayApprove && !barred;
  };
  const [theirs, others] = [items.filter((item) => !isDone(item)), items.filter(isDone)];
  const counted = count > MAX_COUNTED ? `Over ${MAX_COUNTED}` : String(count);
  const body = (
    <div id="inbox" data-live class="list">
      <div class="page-head">
        <h1>Inbox</h1>
        <p class="muted">
          {count > 0 && `${counted} pending, most urgent first. `}
          <noscript>
            <a href="/">Refresh</a>
          </noscript>
        </p>
      </div>
      <div class="stack">
        {theirs.length > 0 && <Pending escalations={theirs} now={now} />}
        {theirs.length === 0 && !next && (
          <Empty title={viewer.role === "reviewer" ? "Nothing is waiting for you" : "Nothing is waiting"}>
            When an agent needs a person, it appears here.
          </Empty>
        )}
        {others.length > 0 && <h2 class="group">Waiting for others</h2>}
        {others.length > 0 && <Pending escalations={others} now={now} />}
        {next && <More href={`/?after=${next}`} label="Less urgent" />}
      </div>
    </div>
  );
  const state = items.map(({ id, votes, expires_at }) => `${id} ${votes.length} ${timeLeft(expires_at, now).label}`);
  const title = count > 0 ? `Inbox (${counted.toLowerCase()})` : "Inbox";
  return { title, section: "Inbox", version: derivedId(count, others.length, ...state), body };
}

export function historyPage({ items, next }: Listing, { text, status }: Search): Page {
  const filtered = text !== "" || status !== undefined;
  const body = (
    <div class="list">
      <div class="page-head">
        <h1>History</h1>
        <search>
          <form action="/history" class="search">
            <input
              type="search"
              name="q"
              value={text}
              maxLength={MAX_SEARCH_LENGTH}
              aria-label="Search"
              placeholder="Agent, tool, target, amount"
            />
            <select name="status" aria-label="Ending">
              <option value="">Any ending</option>
              {Ending.options.map((ending) => (
                <option value={ending} selected={ending === status}>
                  {inWords(ending)}
                </option>
              ))}
            </select>
            <button type="submit">Search</button>
          </form>
        </search>
      </div>
      <div class="stack">
        {items.length > 0 && (
          <ul class="bare card items">
            {items.map((escalation) => {
              const { status: ending, decision, raised_at } = escalation;
              const note = [
                <Moment at={decision?.at ?? raised_at} />,
                decision?.by.length ? ` · by ${listOf(decision.by)}` : "",
              ];
              return (
                <Item escalation={escalation} note={note}>
                  <Badge tone={STATUS_TONES[ending]}>{inWords(ending)}</Badge>
                </Item>
              );
            })}
          </ul>
        )}
        {items.length === 0 && next && (
          <Empty title="Nothing in this stretch">Older escalations have not been searched yet.</Empty>
        )}
        {items.length === 0 && !next && filtered && (
          <Empty title="Nothing matches">Try fewer words, or any ending.</Empty>
        )}
        {items.length === 0 && !next && !filtered && (
          <Empty title="No history yet">Escalations come here once they end.</Empty>
        )}
        {next && (
          <More
            href={`/history?${new URLSearchParams({ q: text, status: status ?? "", after: next })}`}
            label="Older"
          />
        )}
      </div>
    </div>
  );
  return { title: "History", section: "History", body };
}
