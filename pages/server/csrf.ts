import { randomUUID } from "node:crypto";
import type { FastifyReply, FastifyRequest } from "fastify";
import { SESSION_LIFETIME_MS, type Session } from "../../platform/sessions/session.js";
import { readCookie, setCookie } from "./cookies.js";
import type { SessionContext } from "./session-cookie.js";

const PURPOSE = "form";

export const CSRF_FIELD = "csrf";

/** Makes a token for this session's forms. Before sign-in it is bound to a cookie of its own. */
export function formToken(context: SessionContext, reply: FastifyReply, session: Session | undefined): string {
  const holder = session?.id ?? readCookie(context, reply.request, PURPOSE) ?? randomUUID();
  if (!session) setCookie(context, reply, PURPOSE, holder, SESSION_LIFETIME_MS);
  return context.seals.seal(PURPOSE, holder, new Date(context.clock.now().getTime() + SESSION_LIFETIME_MS));
}

/** Another port of the same host shares our cookies, so `Sec-Fetch-Site` is checked as well as the token. */
export function isOwnForm(
  context: SessionContext,
  request: FastifyRequest,
  form: URLSearchParams,
  session: Session | undefined,
): boolean {
  if ((request.headers["sec-fetch-site"] ?? "same-origin") !== "same-origin") return false;
  const holder = context.seals.open<string>(PURPOSE, form.get(CSRF_FIELD) ?? "", context.clock.now());
  return holder !== undefined && holder === (session?.id ?? readCookie(context, request, PURPOSE));
}
