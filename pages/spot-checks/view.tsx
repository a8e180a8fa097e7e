import type { JSX } from "preact";
import type { Policy } from "../../policy/compile.js";
import type { Identity } from "../../schemas/roles.js";
import type { SpotCheck } from "../../schemas/routes/inbox.js";
import type { Page as Paged } from "../../schemas/routes/route.js";
import type { Page } from "../layout/layout.js";
import { ExactAction } from "../parts/action.js";
import { Empty, Form, More, Notice, Time } from "../parts/basics.js";
import { Comment } from "../parts/comment.js";
import { AgentWords, Text, WithAmounts } from "../parts/text.js";
import { Values } from "../parts/values.js";
import { listOf, operationTitle } from "../parts/wording.js";
import { FOUND_WRONG_PATH } from "./address.js";

interface SpotChecksView {
  checks: Paged<SpotCheck>;
  viewer: Identity;
  policy: Policy;
}

function Marking({ check: { id, reviewers }, viewer }: { check: SpotCheck; viewer: Identity }): JSX.Element {
  return viewer.role === "reviewer" ? (
    <Form action="/spot-checks/finding" class="stack">
      <input type="hidden" name="id" value={id} />
      <Comment sent={new URLSearchParams()} hint="Optional" />
      <div class="buttons">
        <button type="submit" name="finding" value="right">
          Right to permit
        </button>
        <button type="submit" name="finding" value="wrong" class="danger">
          Wrong to permit
        </button>
      </div>
    </Form>
  ) : (
    <p class="muted">
      {reviewers.length > 0
        ? `Waiting for ${listOf(reviewers, "disjunction")}.`
        : "Nobody can mark this: its route needs a reviewer who is not the agent's owner."}
    </p>
  );
}

function Marked({ finding, reviewer, at, comment }: NonNullable<SpotCheck["marked"]>): JSX.Element {
  return (
    <div class="notice bad">
      <p>
        <strong>
          {reviewer} found it {finding} to permit
        </strong>{" "}
        · <Time at={at} />
      </p>
      {comment && (
        <p class="finding-comment">
          <Text of={comment} />
        </p>
      )}
    </div>
  );
}

function Check({
  check,
  viewer,
  policy,
}: Pick<SpotChecksView, "viewer" | "policy"> & { check: SpotCheck }): JSX.Element {
  const { agent, proposal, verdict, facts, requested_at, marked } = check;
  const givers = [...new Set(verdict.standing_approvals?.flatMap(({ approvers }) => approvers))];
  return (
    <article class="card stack">
      <div>
        <h2>
          <WithAmounts text={verdict.operation ? operationTitle(verdict.operation) : "An action"} />
        </h2>
        <p class="muted small">
          {agent} · permitted by{" "}
          {givers.length > 0 ? (
            `a standing approval of ${listOf(givers)}`
          ) : (
            <Text of={verdict.clause ?? "the mandate"} />
          )}{" "}
          · <Time at={requested_at} />
        </p>
      </div>
      {proposal.action && <ExactAction action={proposal.action} policy={policy} effects={verdict.operation?.effects} />}
      {facts && (
        <div class="action">
          <p class="action-name">Verified facts</p>
          <Values of={facts.values} />
        </div>
      )}
      {proposal.justification && (
        <AgentWords label="The agent's justification">
          <Text of={proposal.justification} />
        </AgentWords>
      )}
      {marked ? <Marked {...marked} /> : <Marking check={check} viewer={viewer} />}
    </article>
  );
}

export function spotChecksPage({
  checks: { items, next },
  justMarked,
  ...rest
}: SpotChecksView & { justMarked: boolean }): Page {
  const body = (
    <div class="stack single">
      {justMarked && <Notice tone="good">Your finding is recorded.</Notice>}
      <div class="stack tight">
        <h1>Spot checks</h1>
        <p class="muted">
          A sample of what was permitted with nobody asked. No agent waits on these, and a finding undoes nothing.{" "}
          <a href={FOUND_WRONG_PATH}>See those found wrong</a>
        </p>
      </div>
      {items.map((check) => (
        <Check check={check} {...rest} />
      ))}
      {items.length === 0 && (
        <Empty title="Nothing to check">Permits appear here when their clause asks for spot checks.</Empty>
      )}
      {next && <More href={`/spot-checks?after=${next}`} label="Newer" />}
    </div>
  );
  return { title: "Spot checks", section: "Spot checks", assets: ["parts/action.css"], body };
}

export function foundWrongPage({ checks: { items, next }, ...rest }: SpotChecksView): Page {
  const body = (
    <div class="stack single">
      <div class="stack tight">
        <h1>Found wrong</h1>
        <p class="muted">
          Permits that a reviewer would not have given, newest first.{" "}
          <a href="/spot-checks">See those still to check</a>
        </p>
      </div>
      {items.map((check) => (
        <Check check={check} {...rest} />
      ))}
      {items.length === 0 && <Empty title="None found wrong">A spot check appears here once it is marked wrong.</Empty>}
      {next && <More href={`${FOUND_WRONG_PATH}?after=${next}`} label="Older" />}
    </div>
  );
  const assets = ["parts/action.css", "spot-checks/spot-checks.css"] as const;
  return { title: "Found wrong", section: "Spot checks", assets, body };
}
