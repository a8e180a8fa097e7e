import { randomUUID } from "node:crypto";
import type { FastifyReply, FastifyRequest } from "fastify";
import type { Session } from "../../platform/sessions/session.js";
import { sourceOf } from "../../schemas/roles.js";
import { readCookie, setCookie } from "./cookies.js";
import type { SessionContext } from "./session-cookie.js";

const PURPOSE = "form";

/** A form outlasts a session, so that a tab which was left open works again after the next sign-in. */
const FORM_LIFETIME_MS = 7 * 24 * 3_600_000;

export const CSRF_FIELD = "csrf";

/** A browser is known by a cookie of its own. Where that is missing, the session stands in, so that all its tabs agree. */
export function browserOf(context: SessionContext, request: FastifyRequest, session?: Session): string | undefined {
  return readCookie(context, request, PURPOSE) ?? session?.id;
}

/** Makes a token that names the browser, and the person to whom the page is shown. */
export function formToken(context: SessionContext, reply: FastifyReply, session: Session | undefined): string {
  const browser = browserOf(context, reply.request, session) ?? randomUUID();
  setCookie(context, reply, PURPOSE, browser, FORM_LIFETIME_MS);
  const holder = session ? `${browser} ${sourceOf(session)}` : browser;
  return context.seals.seal(PURPOSE, holder, new Date(context.clock.now().getTime() + FORM_LIFETIME_MS));
}

/**
 * Returns whom a form was shown to, if this browser loaded it. Another port of the same host shares our cookies, so
 * `Sec-Fetch-Site` is checked as well as the token.
 */
export function formOwner(
  context: SessionContext,
  request: FastifyRequest,
  form: URLSearchParams,
  session: Session | undefined,
): { person: string | undefined } | undefined {
  if ((request.headers["sec-fetch-site"] ?? "same-origin") !== "same-origin") return undefined;
  const holder = context.seals.open<string>(PURPOSE, form.get(CSRF_FIELD) ?? "", context.clock.now());
  if (holder === undefined) return undefined;
  // A page from before an upgrade names only its session.
  if (holder === session?.id) return { person: sourceOf(session) };
  const [browser, person] = holder.split(" ");
  return browser === browserOf(context, request, session) ? { person } : undefined;
}
