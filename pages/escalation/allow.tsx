import type { JSX } from "preact";
import type { Policy } from "../../policy/compile.js";
import { lengthWords } from "../../policy/standing/words.js";
import type { Escalation } from "../../schemas/escalation.js";
import { MAX_PENDING_IN_ONE_VOTE, type StandingOffer } from "../../schemas/standing.js";
import type { Page } from "../layout/layout.js";
import { ExactAction } from "../parts/action.js";
import { Form, Notice } from "../parts/basics.js";
import { Comment } from "../parts/comment.js";
import { Section, WithAmounts } from "../parts/text.js";
import { headline } from "../parts/wording.js";
import { Citations, EnterGuard, isLong } from "./decide.js";
import { OriginList } from "./origins.js";
import { LengthButtons, quorumNote } from "./standing.js";
import { ASSETS, type EscalationView } from "./view.js";

export interface StandingPreview {
  offer: StandingOffer;
  length: string;
  words: string[];
  pending: Escalation[];
}

function PendingCall({ call, policy }: { call: Escalation; policy: Policy }): JSX.Element {
  const { id, digest, action, operation, report } = call;
  const isRetry = report.triggers.some(({ code }) => code === "follows_escalation");
  return (
    <li class="stack tight">
      <label class="choice">
        <input type="checkbox" name="also" value={`${id} ${digest}`} checked={!isRetry} />
        <span>
          Approve this too:{" "}
          <strong>
            <WithAmounts text={headline(call)} />
          </strong>
        </span>
      </label>
      {isRetry && <Notice tone="warn">This tries an earlier request again. Read its page before you tick it.</Notice>}
      {action && <ExactAction action={action} policy={policy} effects={operation?.effects} />}
      <OriginList origins={report.origins ?? []} />
      <a class="small" href={`/escalations/${id}`}>
        Its whole page
      </a>
    </li>
  );
}

/** Shows exactly what a standing approval would cover, and takes the vote for it. */
export function allowPage(view: EscalationView, { offer, length, words, pending }: StandingPreview): Page {
  const { escalation, policy, sent } = view;
  const { id, digest, action, operation } = escalation;
  const [leadIn, ...scopes] = words;
  const shown = pending.filter((call) => !isLong(call)).slice(0, MAX_PENDING_IN_ONE_VOTE);
  const note = quorumNote(escalation);
  const title = `Allow calls like this ${lengthWords(length)}?`;
  const body = (
    <Form action={`/escalations/${id}/vote`} class="stack single">
      <EnterGuard />
      <input type="hidden" name="digest" value={digest} />
      <input type="hidden" name="for" value={length} />
      <h1>{title}</h1>
      <Section title="What it covers">
        <LengthButtons id={id} offer={offer} current={length} />
        <p>{leadIn}</p>
        <ul class="reasons">
          {scopes.map((scope) => (
            <li>
              <strong>
                <WithAmounts text={scope} />
              </strong>
            </li>
          ))}
        </ul>
        {note && <Notice tone="plain">{note}</Notice>}
        <p class="muted small">You can revoke it at any time. It also ends when the mandate changes.</p>
      </Section>
      <Section title="This call">
        {action && <ExactAction action={action} policy={policy} effects={operation?.effects} />}
      </Section>
      {pending.length > 0 && (
        <Section title="Also waiting">
          {shown.length > 0 && <p class="muted">Those that you leave ticked get your approval in the same step.</p>}
          <ul class="bare stack">
            {shown.map((call) => (
              <PendingCall call={call} policy={policy} />
            ))}
          </ul>
          {pending.length > shown.length && (
            <p class="muted">{pending.length - shown.length} more can't be shown here, and will stay in your inbox.</p>
          )}
        </Section>
      )}
      <div class="card stack">
        <Comment sent={sent} hint="The agent reads it" />
        <Citations escalation={escalation} sent={sent} />
        <div class="also-approved">
          <Notice tone="warn">
            This also approves <strong class="also-count">each ticked call</strong> under Also waiting.
          </Notice>
        </div>
        <div class="buttons">
          <button type="submit" name="disposition" value="approve" class="primary">
            Approve, and allow {lengthWords(length)}
          </button>
          <a class="button" href={`/escalations/${id}`}>
            Cancel
          </a>
        </div>
      </div>
    </Form>
  );
  return { title, section: "Inbox", assets: ASSETS, body };
}
