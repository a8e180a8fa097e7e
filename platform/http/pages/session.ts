import { randomUUID } from "node:crypto";
import type { FastifyReply, FastifyRequest } from "fastify";
import { isReviewer } from "../../../policy/people.js";
import type { ServiceContext } from "../../bus/service.js";
import type { SignInLink } from "../../keys/sign-in-link.js";
import { readCookie, setCookie } from "./cookies.js";

const PURPOSE = "session";

export const SESSION_LIFETIME_MS = 12 * 60 * 60 * 1000;

export type SessionContext = Pick<ServiceContext, "seals" | "keys" | "clock" | "policy" | "publicUrl">;

export type Person = Pick<SignInLink, "role" | "name" | "keyId">;

export interface Session extends Person {
  id: string;
  startedAt: string;
}

/** False once the key that they came by is revoked, or a reviewer is removed from the configuration. */
export function maySignIn({ keys, policy }: SessionContext, { role, name, keyId }: Person): boolean {
  return (keyId === undefined || keys.accepts(keyId)) && (role !== "reviewer" || isReviewer(policy(), name));
}

/** The session in the request's cookie. Whether someone has ended it is for `EndedSessions` to say. */
export function readSession(context: SessionContext, request: FastifyRequest): Session | undefined {
  const cookie = readCookie(context, request, PURPOSE) ?? "";
  const session = context.seals.open<Session>(PURPOSE, cookie, context.clock.now());
  return session && maySignIn(context, session) ? session : undefined;
}

export function startSession(context: SessionContext, reply: FastifyReply, { role, name, keyId }: Person): void {
  const now = context.clock.now();
  const session: Session = { id: randomUUID(), role, name, keyId, startedAt: now.toISOString() };
  const sealed = context.seals.seal(PURPOSE, session, new Date(now.getTime() + SESSION_LIFETIME_MS));
  setCookie(context, reply, PURPOSE, sealed, SESSION_LIFETIME_MS);
}

export function forgetSession(context: SessionContext, reply: FastifyReply): void {
  setCookie(context, reply, PURPOSE, "", 0);
}
