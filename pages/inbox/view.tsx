import type { JSX } from "preact";
import type { Escalation } from "../../schemas/escalation.js";
import { derivedId } from "../../schemas/ids.js";
import type { Identity } from "../../schemas/roles.js";
import { type Listing, MAX_COUNTED } from "../../services/authorization/lists/store.js";
import type { Page } from "../layout/layout.js";
import { Badge, Empty, More } from "../parts/basics.js";
import { Item } from "../parts/escalation-list.js";
import { permissionsOf } from "../parts/permissions.js";
import { listOf, timeLeft } from "../parts/wording.js";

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

export function inboxPage({ items, next, count }: Listing & { count: number }, viewer: Identity, now: Date): Page {
  const isDone = (escalation: Escalation): boolean => {
    const { mayVote, mayApprove, actsForViewer } = permissionsOf(escalation, viewer);
    return mayVote && !mayApprove && !actsForViewer;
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
  return {
    title,
    section: "Inbox",
    assets: ["parts/escalation-list.css"],
    version: derivedId(count, others.length, ...state),
    body,
  };
}
