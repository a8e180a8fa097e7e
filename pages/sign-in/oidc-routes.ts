import type { ServiceContext } from "../../platform/bus/service.js";
import { readCookie, setCookie } from "../server/cookies.js";
import type { PageResponse, Pages } from "../server/pages.js";
import { startSession } from "../server/session-cookie.js";
import { localPath } from "./local-path.js";
import type { Attempt, OidcProvider } from "./oidc.js";
import { OIDC_PATH, signInPage, type Ways } from "./view.js";

const OIDC_CALLBACK_PATH = `${OIDC_PATH}/callback`;
const OIDC_COOKIE = "oidc";
const OIDC_ATTEMPT_LIFETIME_MS = 10 * 60_000;

export function serveOidc(context: ServiceContext, pages: Pages, provider: OidcProvider, ways: Ways): void {
  const refuse = (status: number, problem: string, next?: string): PageResponse =>
    signInPage({ ...ways, status, problem, next });
  const failed = (error: unknown, next?: string): PageResponse => {
    // The library's errors carry the provider's whole answer, which may hold tokens.
    const { message, code, error: answer } = error as Error & { code?: string; error?: string };
    context.log.warn({ reason: message, code, answer }, "a sign-in by OpenID Connect failed");
    if (answer === "access_denied") return refuse(403, "Your provider did not sign you in.", next);
    return refuse(502, "Single sign-on failed. Try again; if it goes on, the bus's log has the cause.", next);
  };

  pages.serveOpen(`GET ${OIDC_PATH}`, async ({ query, reply }) => {
    const next = localPath(query.get("next"));
    try {
      const { url, attempt } = await provider.begin(context.publicUrl() + OIDC_CALLBACK_PATH);
      const expiresAt = new Date(context.clock.now().getTime() + OIDC_ATTEMPT_LIFETIME_MS);
      const sealed = context.seals.seal(OIDC_COOKIE, { ...attempt, next }, expiresAt);
      setCookie(context, reply, OIDC_COOKIE, sealed, OIDC_ATTEMPT_LIFETIME_MS);
      return { redirect: url };
    } catch (error) {
      return failed(error, next);
    }
  });

  pages.serveOpen(`GET ${OIDC_CALLBACK_PATH}`, async ({ query, reply }) => {
    const sealed = readCookie(context, reply.request, OIDC_COOKIE) ?? "";
    const attempt = context.seals.open<Attempt & { next?: string }>(OIDC_COOKIE, sealed, context.clock.now());
    if (attempt?.state !== query.get("state")) {
      return refuse(400, "That sign-in took too long, or began in another browser. Try again.");
    }
    setCookie(context, reply, OIDC_COOKIE, "", 0);
    const { next } = attempt;
    try {
      const email = await provider.finish(new URL(`${context.publicUrl()}${OIDC_CALLBACK_PATH}?${query}`), attempt);
      if (!email) return refuse(403, "Your provider has not verified your email address.", next);
      const [name, ...others] = context.policy().people.withEmail(email);
      if (!name) return refuse(403, "No reviewer has your email address. Ask whoever runs the bus to add you.", next);
      if (others.length > 0)
        return refuse(403, "Several reviewers have your email address. Use an emailed link.", next);
      startSession(context, reply, { role: "reviewer", name });
      return { redirect: next ?? "/" };
    } catch (error) {
      return failed(error, next);
    }
  });
}
