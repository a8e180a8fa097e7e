import { type ComponentChildren, createContext, type JSX } from "preact";
import { CSRF_FIELD } from "../server/csrf.js";

export type Tone = "good" | "bad" | "warn" | "info" | "plain";

type Parent = { children: ComponentChildren };

export const FormToken = createContext("");

/** Every form that posts must be this one, which adds the CSRF token. */
export function Form({ children, ...form }: Parent & { action: string; class?: string }): JSX.Element {
  return (
    <form method="post" {...form}>
      <FormToken.Consumer>{(token) => <input type="hidden" name={CSRF_FIELD} value={token} />}</FormToken.Consumer>
      {children}
    </form>
  );
}

export function Badge({ tone, children }: Parent & { tone: Tone }): JSX.Element {
  return <span class={`badge ${tone}`}>{children}</span>;
}

export function Notice({ tone, children }: Parent & { tone: Tone }): JSX.Element {
  return (
    <div class={`notice ${tone}`} role={tone === "bad" ? "alert" : "status"}>
      {children}
    </div>
  );
}

export function Empty({ title, children }: Parent & { title: string }): JSX.Element {
  return (
    <div class="card empty">
      <h2>{title}</h2>
      <p class="muted">{children}</p>
    </div>
  );
}

/** A panel is the whole body of a page that says one thing. */
export function Panel({ title, children }: Parent & { title: string }): JSX.Element {
  return (
    <div class="card panel stack">
      <h1>{title}</h1>
      {children}
    </div>
  );
}

/** The server writes UTC, and live.js turns it into the reader's own time. */
export function Time({ at }: { at: string | Date }): JSX.Element {
  const utc = new Date(at).toISOString();
  return <time datetime={utc}>{`${utc.slice(0, 10)} ${utc.slice(11, 16)} UTC`}</time>;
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
