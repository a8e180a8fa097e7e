import type { JSX } from "preact";
import type { Stop, StopBody } from "../../schemas/stop.js";
import { stopTitle } from "../layout/alerts.js";
import type { Page } from "../layout/layout.js";
import { Badge, Form, Notice, Time } from "../parts/basics.js";
import { Section, Text } from "../parts/text.js";
import { nameIn } from "../parts/wording.js";

interface StopsView {
  stops: Stop[];
  /** These hold what was typed, and what is wrong with it. */
  sent: URLSearchParams;
  errors?: Partial<StopBody>;
  justLifted?: boolean;
}

function Field({
  name,
  label,
  hint,
  view: { sent, errors },
}: {
  name: keyof StopBody;
  label: string;
  hint: string;
  view: StopsView;
}): JSX.Element {
  const error = errors?.[name];
  return (
    <label class="field">
      <span>{label}</span>
      <input name={name} value={sent.get(name) ?? ""} autocapitalize="none" aria-invalid={error !== undefined} />
      {error ? (
        <span class="hint error" role="alert">
          Nothing was stopped. This {error}.
        </span>
      ) : (
        <span class="hint">{hint}</span>
      )}
    </label>
  );
}

function LiveStop({ stop }: { stop: Stop }): JSX.Element {
  return (
    <Section title={stopTitle(stop)} aside={<Badge tone="bad">Stopped</Badge>}>
      <p>
        <Text of={stop.reason} />
      </p>
      <Form action="/stops/lift" class="row spread">
        <span class="muted small">
          By {nameIn(stop.by)}, <Time at={stop.at} />
        </span>
        <input type="hidden" name="id" value={stop.id} />
        <button type="submit">Lift this stop</button>
      </Form>
    </Section>
  );
}

export function stopsPage(view: StopsView): Page {
  const { stops, errors, justLifted } = view;
  // The form comes first, so that a second click on it can't land on the new stop's Lift button.
  const body = (
    <div class="stack single">
      {justLifted && <Notice tone="good">The stop is lifted.</Notice>}
      <div class="stack tight">
        <h1>Stops</h1>
        <p class="muted">
          Nothing of a stopped agent is permitted or redeemed until the stop is lifted. What has already begun is not
          interrupted.
        </p>
      </div>
      <Form action="/stops/set" class="card stack">
        <Field name="agents" label="Agent" hint="A name, or a pattern such as pay-*" view={view} />
        <Field name="reason" label="Reason" hint="Reviewers and the audit see it. The agent does not." view={view} />
        <div class="buttons">
          <button type="submit" class="primary">
            Stop
          </button>
          <button type="submit" name="all" value="yes" class="danger">
            Stop all agents
          </button>
        </div>
      </Form>
      {stops.map((stop) => (
        <LiveStop stop={stop} />
      ))}
      {stops.length === 0 && <p class="muted more">No agent is stopped.</p>}
    </div>
  );
  return { title: "Stops", section: "Stops", status: errors && 400, address: errors && "/stops", body };
}
