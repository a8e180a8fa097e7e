import type { JSX } from "preact";
import type { Policy } from "../../policy/compile.js";
import { STATUS_WORDS } from "../../policy/standing/words.js";
import { derivedId } from "../../schemas/ids.js";
import type { Identity } from "../../schemas/roles.js";
import type { Page as Paged } from "../../schemas/routes/route.js";
import type { CoveredCall } from "../../schemas/routes/standing.js";
import type { StandingView } from "../../schemas/standing.js";
import type { Page } from "../layout/layout.js";
import { ExactAction } from "../parts/action.js";
import { Badge, Empty, Form, More, Notice, Time } from "../parts/basics.js";
import { Section, Text, WithAmounts } from "../parts/text.js";
import { grantSummary, listOf, nameIn, operationTitle, timeLeft } from "../parts/wording.js";

interface ApprovalProps {
  approval: StandingView;
  viewer: Identity;
  now: Date;
}

/** Shows the terms, with their end in the reader's own time. */
function Terms({ approval: { covers, until } }: { approval: StandingView }): JSX.Element {
  const at = covers.indexOf(until);
  if (at < 0)
    return (
      <p>
        <WithAmounts text={covers} />
      </p>
    );
  return (
    <p>
      <WithAmounts text={covers.slice(0, at)} />
      <Time at={until} />
      <WithAmounts text={covers.slice(at + until.length)} />
    </p>
  );
}

function Approval({ approval, viewer, now, link }: ApprovalProps & { link: JSX.Element }): JSX.Element {
  const { id, agent, clause, status, used, count, until, approvers, given_at } = approval;
  // An approval that is used up can still have unused grants, which revoking voids.
  const mayRevoke = viewer.role !== "auditor" && (status === "live" || status === "used_up");
  return (
    <article class="card stack">
      <div class="row spread">
        <h2>
          {agent} · <Text of={clause} />
        </h2>
        <Badge tone={status === "live" ? "info" : "plain"}>
          {status === "live" ? timeLeft(until, now).label : "Ended"}
        </Badge>
      </div>
      <Terms approval={approval} />
      <p class="muted small">
        Given by {listOf(approvers)}, <Time at={given_at} />. It has covered {count ? `${used} of ${count}` : used}{" "}
        {(count ?? used) === 1 ? "call" : "calls"}.
      </p>
      <div class="row spread">
        {link}
        {mayRevoke && (
          <Form action={`/standing-approvals/${id}/revoke`}>
            <button type="submit" class="danger">
              Revoke
            </button>
          </Form>
        )}
      </div>
    </article>
  );
}

/** The list is not live, so that no Revoke button moves under the pointer. */
export function standingListPage({ items, next }: Paged<StandingView>, viewer: Identity, now: Date): Page {
  const body = (
    <div class="stack single">
      <div class="stack tight">
        <h1>Standing approvals</h1>
        <p class="muted">
          While one lasts, the calls that it covers run with nobody asked.
          {viewer.role === "reviewer" && " You see those that you gave."}
        </p>
      </div>
      {items.map((approval) => (
        <Approval
          {...{ approval, viewer, now }}
          link={<a href={`/standing-approvals/${approval.id}`}>What it has covered</a>}
        />
      ))}
      {items.length === 0 && !next && (
        <Empty title="None is in force">
          Where a clause allows it, a reviewer can give one while approving a call.
        </Empty>
      )}
      {next && <More href={`/standing-approvals?after=${next}`} label="Newer" />}
    </div>
  );
  return { title: "Standing approvals", section: "Standing", body };
}

function Call({ call, policy }: { call: CoveredCall; policy: Policy }): JSX.Element {
  const { number, at, operation, action, grant } = call;
  const { tone, label } = grantSummary(grant);
  return (
    <li class="stack tight">
      <div class="row spread">
        <span>
          <strong>
            {number}. <WithAmounts text={operation ? operationTitle(operation) : "A call"} />
          </strong>{" "}
          <span class="muted small">
            <Time at={at} />
          </span>
        </span>
        <Badge tone={tone}>{label}</Badge>
      </div>
      {action ? (
        <ExactAction action={action} policy={policy} effects={operation?.effects} />
      ) : (
        <p class="muted small">Its arguments are too large to show here, or no longer kept.</p>
      )}
    </li>
  );
}

export function standingPage({
  calls,
  policy,
  ...shown
}: ApprovalProps & { calls: Paged<CoveredCall>; policy: Policy }): Page {
  const { id, status, ended, escalation_id, until } = shown.approval;
  const byPerson = ended?.reason === "revoked" ? ` by ${nameIn(ended.by)}` : "";
  const body = (
    <div id="approval" data-live class="stack single">
      <h1>Standing approval</h1>
      {status !== "live" && (
        <Notice tone="plain">
          It covers nothing more: {STATUS_WORDS[status]}
          {byPerson}.
        </Notice>
      )}
      <Approval {...shown} link={<a href={`/escalations/${escalation_id}`}>The call that it was given with</a>} />
      <Section title="What it has covered">
        {calls.items.length === 0 && <p class="muted">No call so far.</p>}
        {calls.items.length > 0 && (
          <ol class="bare stack">
            {calls.items.map((call) => (
              <Call call={call} policy={policy} />
            ))}
          </ol>
        )}
      </Section>
      {calls.next && <More href={`/standing-approvals/${id}?after=${calls.next}`} label="Later calls" />}
    </div>
  );
  const state = [shown.approval, calls.items.map(({ grant }) => grant), timeLeft(until, shown.now)];
  const version = derivedId(JSON.stringify(state));
  return { title: "Standing approval", section: "Standing", assets: ["parts/action.css"], version, body };
}
