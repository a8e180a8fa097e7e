import { parseCookie, stringifySetCookie } from "cookie";
import type { FastifyReply, FastifyRequest } from "fastify";
import type { ServiceContext } from "../../platform/bus/service.js";

type Site = Pick<ServiceContext, "publicUrl">;

/** Under https the prefix stops a sibling subdomain from planting the cookie. */
function cookieSettings(site: Site, purpose: string): { name: string; secure: boolean } {
  const secure = site.publicUrl().startsWith("https:");
  return { name: `${secure ? "__Host-" : ""}escbus_${purpose}`, secure };
}

export function readCookie(site: Site, request: FastifyRequest, purpose: string): string | undefined {
  return parseCookie(request.headers.cookie ?? "")[cookieSettings(site, purpose).name];
}

/** Cookies are Lax and not Strict, so that a link in a mail or a chat arrives signed in. A lifetime of 0 removes the cookie. */
export function setCookie(site: Site, reply: FastifyReply, purpose: string, value: string, lifetimeMs: number): void {
  const attributes = { path: "/", httpOnly: true, sameSite: "lax", maxAge: lifetimeMs / 1000 } as const;
  reply.header("set-cookie", stringifySetCookie({ ...cookieSettings(site, purpose), value, ...attributes }));
}
