import { SIGN_IN_LINK_PATH } from "../../platform/keys/sign-in-link.js";
import type { Person } from "../../platform/sessions/session.js";
import type { Page } from "../layout/layout.js";
import { Form, Notice, Panel } from "../parts/basics.js";

export const OIDC_PATH = "/sign-in/oidc";

interface SignIn {
  next?: string;
  oidc: boolean;
  problem?: string;
  status?: number;
}

export function signInPage({ next, oidc, problem, status }: SignIn): Page {
  const body = (
    <Panel title="Sign in">
      {problem ? <Notice tone="warn">{problem}</Notice> : <p class="muted">See what agents ask to do, and decide.</p>}
      {oidc && (
        <a class="button primary" href={next ? `${OIDC_PATH}?${new URLSearchParams({ next })}` : OIDC_PATH}>
          Continue with single sign-on
        </a>
      )}
      {oidc && <p class="or">or</p>}
      <Form action="/sign-in" class="stack">
        <input type="hidden" name="next" value={next} />
        <label class="field">
          <span>Email address</span>
          <input type="email" name="email" autocomplete="email" maxLength={254} required />
        </label>
        <button type="submit" class={oidc ? undefined : "primary"}>
          Email me a link
        </button>
      </Form>
      <p class="muted small">
        If you have a key, <code>escbus login</code> prints a link.
      </p>
    </Panel>
  );
  return { title: "Sign in", assets: ["sign-in/sign-in.css"], status, body };
}

export function mailSentPage(): Page {
  const body = (
    <Panel title="Check your mail">
      <p>If that is a reviewer's address, a sign-in link is on its way. It works once.</p>
      <p class="muted small">
        Nothing after a minute? <a href="/sign-in">Ask again</a>, or ask whoever runs the bus whether it can send mail.
      </p>
    </Panel>
  );
  return { title: "Check your mail", body };
}

/** Mail scanners load every link and some submit forms that post themselves, so this one waits for a press. */
export function linkPage({ role, name }: Person, token: string): Page {
  const body = (
    <Panel title="Sign in">
      <p class="muted">
        This link signs you in as the {role} {name}, once. Signing in decides nothing.
      </p>
      <Form action={SIGN_IN_LINK_PATH} class="stack">
        <input type="hidden" name="token" value={token} />
        <button type="submit" class="primary">
          Continue as {name}
        </button>
      </Form>
    </Panel>
  );
  return { title: "Sign in", body };
}

export function spentLinkPage(token: string, canMail: boolean): Page {
  const body = (
    <Panel title="This link has been used">
      <p class="muted">Each link signs in once.{canMail && " We can send a new one to your address."}</p>
      {canMail ? (
        <Form action="/sign-in" class="stack">
          <input type="hidden" name="token" value={token} />
          <button type="submit" class="primary">
            Email me a new link
          </button>
        </Form>
      ) : (
        <p>
          <code>escbus login</code> prints a new one.
        </p>
      )}
      <a href="/sign-in">Sign in another way</a>
    </Panel>
  );
  return { title: "This link has been used", status: 410, body };
}
