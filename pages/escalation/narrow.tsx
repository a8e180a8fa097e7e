import type { JSX } from "preact";
import { proposalDigest } from "../../policy/digest.js";
import { type NarrowingField, narrowingFields } from "../../policy/narrowing-form.js";
import { ERROR_STATUS } from "../../schemas/errors.js";
import type { Action } from "../../schemas/proposal.js";
import type { Page } from "../layout/layout.js";
import { BeforeAndAfter, ExactAction } from "../parts/action.js";
import { Form } from "../parts/basics.js";
import { Comment, commentIn } from "../parts/comment.js";
import { Section, Text, WithAmounts } from "../parts/text.js";
import { headline, inWords } from "../parts/wording.js";
import { Citations } from "./decide.js";
import { carriedEntries, narrowingInput } from "./forms.js";
import { ASSETS, type EscalationView, Refused } from "./view.js";

/** Marks a form that has the narrowing's fields, since a list with nothing ticked sends nothing. */
const FILLED = "filled";

function Field({ field, name, sent }: { field: NarrowingField; name: string; sent?: string[] }): JSX.Element {
  if (field.rule === "lower") {
    return (
      <label class="field">
        <span>{inWords(field.name)}</span>
        <input name={name} inputMode="decimal" value={sent?.[0] ?? field.current} />
        <span class="hint">Now {field.current}. It can only go down.</span>
      </label>
    );
  }
  const isSubset = field.rule === "subset";
  const chosen = sent && new Set(sent);
  return (
    <fieldset class="stack tight">
      <legend>
        {inWords(field.name)} {isSubset && <span class="hint">Untick what to leave out.</span>}
      </legend>
      {field.choices.map(({ value, label }, index) => (
        <label class="choice">
          <input
            type={isSubset ? "checkbox" : "radio"}
            name={name}
            value={value}
            checked={chosen?.has(value) ?? (isSubset || index === 0)}
          />
          <span>
            <Text of={label} /> {!isSubset && index === 0 && <span class="muted">(as it is now)</span>}
          </span>
        </label>
      ))}
    </fieldset>
  );
}

export function narrowPage({ escalation, sent, refusal }: EscalationView, action: Action): Page {
  const path = `/escalations/${escalation.id}`;
  const body = (
    <div class="stack single">
      <Refused refusal={refusal} />
      <div class="stack tight">
        <h1>Narrow the action</h1>
        <p class="muted">
          <WithAmounts text={headline(escalation)} /> · <strong>{escalation.agent}</strong>
        </p>
      </div>
      <Form action={`${path}/preview`} class="card stack">
        <input type="hidden" name="digest" value={escalation.digest} />
        <input type="hidden" name={FILLED} value="yes" />
        {narrowingFields(escalation.report.narrowable, action).map((field, index) => (
          <Field
            field={field}
            name={narrowingInput(index)}
            sent={sent.has(FILLED) ? sent.getAll(narrowingInput(index)) : undefined}
          />
        ))}
        <Comment sent={sent} hint="Tell the agent why" />
        <Citations escalation={escalation} sent={sent} />
        <div class="buttons">
          <button type="submit" class="primary">
            Preview
          </button>
          <a class="button" href={path}>
            Cancel
          </a>
        </div>
      </Form>
    </div>
  );
  return {
    title: "Narrow the action",
    section: "Inbox",
    assets: ASSETS,
    status: refusal && ERROR_STATUS[refusal.code],
    body,
  };
}

export function previewPage({ escalation, policy, sent }: EscalationView, before: Action, after: Action): Page {
  const path = `/escalations/${escalation.id}`;
  const narrowed = proposalDigest(escalation.agent, { action: after });
  const comment = commentIn(sent);
  const body = (
    <div class="stack single">
      <h1>Approve the narrower action?</h1>
      <Section title="What will run">
        <BeforeAndAfter before={before} after={after} />
        <ExactAction action={after} policy={policy} />
        {comment && (
          <blockquote class="comment">
            <Text of={comment} />
          </blockquote>
        )}
        <p class="muted">
          This counts as your approval. It replaces the agent's action, and anyone who has approved must approve again.
        </p>
        <Form action={`${path}/vote`} class="buttons">
          {[...carriedEntries(sent), ["narrowed", narrowed]].map(([name, value]) => (
            <input type="hidden" name={name} value={value} />
          ))}
          <button type="submit" name="disposition" value="narrow" class="primary">
            Narrow and approve
          </button>
          <button type="submit" formaction={`${path}/narrow`}>
            Change
          </button>
        </Form>
      </Section>
    </div>
  );
  return { title: "Approve the narrower action?", section: "Inbox", assets: ASSETS, body };
}
