import type { JSX } from "preact";
import { narrowingFields } from "../../policy/narrowing-form.js";
import type { Escalation } from "../../schemas/escalation.js";
import type { Disposition } from "../../schemas/vote.js";
import { Form, Notice } from "../parts/basics.js";
import { Comment } from "../parts/comment.js";
import type { ViewerPermissions } from "../parts/permissions.js";
import { Section, Text } from "../parts/text.js";
import { citableSources } from "./forms.js";
import { StandingOfferButtons } from "./standing.js";

/** Past this size, an action's end may be off the screen. */
const LONG_ACTION = { characters: 1500, lines: 20 };

interface VoteFormProps {
  escalation: Escalation;
  /** This holds what they had filled in, if the form is shown again. */
  sent: URLSearchParams;
}

export function Citations({ escalation, sent }: VoteFormProps): JSX.Element | null {
  const sources = citableSources(escalation);
  if (sources.length === 0) return null;
  return (
    <details open={sent.has("source")}>
      <summary>Cite a source</summary>
      <fieldset class="stack tight" aria-label="Sources to cite">
        {sources.map(({ title, version }, index) => (
          <label class="choice">
            <input type="checkbox" name="source" value={index} checked={sent.has("source", String(index))} />
            <span>
              <Text of={title} />{" "}
              <span class="muted">
                version <Text of={version} />
              </span>
            </span>
          </label>
        ))}
      </fieldset>
    </details>
  );
}

function Answers({ escalation, sent }: VoteFormProps): JSX.Element {
  return (
    <fieldset class="stack tight" aria-label="Answers">
      {escalation.report.options.map(
        ({ label, consequence, disposition, author }, index) =>
          disposition === "answer" && (
            <label class="choice">
              <input
                type="radio"
                name="option"
                value={index}
                checked={sent.has("disposition", "answer") && sent.has("option", String(index))}
              />
              <span>
                <strong>
                  <Text of={label} />
                </strong>
                <span class="hint">
                  {author === "agent" && <span class="by-agent">The agent's option: </span>}
                  <Text of={consequence} />
                </span>
              </span>
            </label>
          ),
      )}
    </fieldset>
  );
}

/**
 * Enter in a field presses a form's first button, which must never be Approve. From a radio button or a checkbox
 * Chromium passes over a disabled one, so this is live: outside a dialog, its method does nothing.
 */
export function EnterGuard(): JSX.Element {
  return <button type="submit" formmethod="dialog" class="enter-guard" tabIndex={-1} aria-hidden="true" />;
}

function VoteButton({ as, label, look }: { as: Disposition; label: string; look?: string }): JSX.Element {
  return (
    <button type="submit" name="disposition" value={as} class={look}>
      {label}
    </button>
  );
}

export function isLong({ action }: Escalation): boolean {
  const json = JSON.stringify(action);
  return json.length > LONG_ACTION.characters || json.split("\\n").length > LONG_ACTION.lines;
}

export function Decide({
  escalation,
  sent,
  permissions,
}: VoteFormProps & { permissions: ViewerPermissions }): JSX.Element {
  const { id, digest, action, report } = escalation;
  const offers = (wanted: Disposition): boolean => report.options.some(({ disposition }) => disposition === wanted);
  const approve = permissions.mayApprove && offers("approve");
  const narrow =
    !permissions.actsForViewer && offers("narrow") && action && narrowingFields(report.narrowable, action).length > 0;
  return (
    <Section title={action ? "Your decision" : "Your answer"}>
      {permissions.hasApproved && (
        <p class="muted">You have approved. Until the others have too, you can still stop it.</p>
      )}
      {permissions.actsForViewer && action && (
        <Notice tone="plain">The agent acts for you, so you may reject this and not approve it.</Notice>
      )}
      {approve && isLong(escalation) && (
        <Notice tone="warn">
          This action is long. <a href="#action-end">Read it to its end</a> first.
        </Notice>
      )}
      <Form action={`/escalations/${id}/vote`} class="stack">
        <EnterGuard />
        <input type="hidden" name="digest" value={digest} />
        {!action && <Answers escalation={escalation} sent={sent} />}
        <Comment sent={sent} hint="The agent reads it" />
        <Citations escalation={escalation} sent={sent} />
        <div class="buttons">
          {approve && <VoteButton as="approve" label="Approve" look="primary whole" />}
          {!action && <VoteButton as="answer" label="Send answer" look="primary whole" />}
          {offers("reject") && <VoteButton as="reject" label="Reject" look="danger" />}
          {narrow && (
            <button type="submit" formaction={`/escalations/${id}/narrow`}>
              Narrow…
            </button>
          )}
          {offers("request_evidence") && <VoteButton as="request_evidence" label="Ask for evidence" />}
          {/* Only this button follows the escalation, since no other may move under the pointer. */}
          <div id="pass" data-live class="stack">
            {permissions.mayPass && <VoteButton as="pass" label="Pass it on" />}
          </div>
        </div>
        {approve && <StandingOfferButtons escalation={escalation} />}
        {action && offers("answer") && (
          <details open={sent.has("option") || report.options.some(({ author }) => author === "agent")}>
            <summary>Other answers, which run nothing</summary>
            <div class="stack tight">
              <Answers escalation={escalation} sent={sent} />
              <VoteButton as="answer" label="Send answer" />
            </div>
          </details>
        )}
      </Form>
    </Section>
  );
}
