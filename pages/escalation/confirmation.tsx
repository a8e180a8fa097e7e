import type { JSX } from "preact";
import type { Policy } from "../../policy/compile.js";
import type { Escalation } from "../../schemas/escalation.js";
import { escalationIdOf } from "../../schemas/ids.js";
import type { Identity } from "../../schemas/roles.js";
import { maySettle } from "../../services/authorization/confirmations/settle.js";
import type { Related } from "../../services/authorization/lists/related.js";
import { Form, Notice, Time } from "../parts/basics.js";
import { Section, Text } from "../parts/text.js";
import { FINDINGS, findingOf, nameIn } from "../parts/wording.js";

interface ConfirmationProps {
  escalation: Escalation;
  related: Related;
  viewer: Identity;
  policy: Policy;
}

/** Takes the place of the decision, on the question of whether an action took effect. */
export function Confirmation({ escalation, related, viewer, policy }: ConfirmationProps): JSX.Element {
  const { id, agent, status, confirms } = escalation;
  const { outcome, outcomeBy } = related.grant ?? {};
  const { tone, label, advice } = findingOf(related.grant);
  const settled = outcome?.result === "unknown" ? undefined : outcome;
  const asksViewer = status === "pending" && viewer.role === "reviewer";
  const original = escalationIdOf(agent, confirms?.proposal_id ?? "");
  return (
    <Section title="What is known">
      <Notice tone={tone}>
        <strong>{label}.</strong> {advice}
        {settled && (
          <p class="small">
            Settled{outcomeBy && ` by ${nameIn(outcomeBy)}`}, <Time at={settled.at} />.
          </p>
        )}
        {settled?.reference && (
          <p class="small">
            Reference: <Text of={settled.reference} />
          </p>
        )}
      </Notice>
      {!settled && status === "expired" && <p class="muted">The question expired with no answer.</p>}
      {!settled && !asksViewer && maySettle(escalation, viewer, policy) && (
        <Form action={`/escalations/${id}/settle`} class="buttons">
          {(["succeeded", "failed"] as const).map((result) => (
            <button type="submit" name="result" value={result}>
              {FINDINGS[result].label}
            </button>
          ))}
        </Form>
      )}
      {related.linked.includes(original) && <a href={`/escalations/${original}`}>See the action's approval</a>}
    </Section>
  );
}
