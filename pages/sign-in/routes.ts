import type { ServiceContext } from "../../platform/bus/service.js";
import { openSignInToken, SIGN_IN_LINK_PATH, type SignInLink } from "../../platform/keys/sign-in-link.js";
import { maySignIn } from "../../platform/sessions/session.js";
import { sourceOf } from "../../schemas/roles.js";
import { LocalPath } from "../../schemas/routes/inbox.js";
import { endSessions, isSpent, mailLinks, spend } from "../../services/authorization/sessions/links.js";
import { readCookie, setCookie } from "../server/cookies.js";
import type { PageResponse, Pages } from "../server/pages.js";
import { forgetSession, startSession } from "../server/session-cookie.js";
import { type Attempt, type OidcProvider, oidcProvider } from "./oidc.js";
import { linkPage, mailSentPage, OIDC_PATH, signInPage, spentLinkPage } from "./view.js";

const OIDC_CALLBACK_PATH = `${OIDC_PATH}/callback`;
const OIDC_COOKIE = "oidc";
const OIDC_ATTEMPT_LIFETIME_MS = 10 * 60_000;

function localPath(given: string | null | undefined): string | undefined {
  return LocalPath.safeParse(given).data;
}

function serveOidc(context: ServiceContext, pages: Pages, provider: OidcProvider): void {
  const refuse = (status: number, problem: string, next?: string): PageResponse =>
    signInPage({ oidc: true, status, problem, next });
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
      const [name, ...others] = context.policy().people.withAddress("email", email);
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

export function serveSignIn(context: ServiceContext, pages: Pages): void {
  const provider = oidcProvider(context.env);
  const oidc = provider !== undefined;
  if (provider) serveOidc(context, pages, provider);

  const liveLink = (token: string): SignInLink | undefined => {
    const link = openSignInToken(context.seals, token, context.clock.now());
    return link && maySignIn(context, link) ? link : undefined;
  };
  const canMail = ({ role, name }: SignInLink): boolean =>
    role === "reviewer" && context.policy().people.addressOf(name, "email") !== undefined;
  const deadLink = (next?: string): PageResponse =>
    signInPage({ oidc, next, status: 410, problem: "That link has expired, is incomplete, or is no longer valid." });

  pages.serveOpen("GET /sign-in", async ({ query, session }) => {
    const next = localPath(query.get("next"));
    if (session) return { redirect: next ?? "/" };
    const problem = query.has("unsent")
      ? "Your session had ended, so nothing was changed. Sign in and send it again."
      : undefined;
    return signInPage({ oidc, next, problem });
  });

  pages.serveOpen("POST /sign-in", async ({ form }) => {
    const token = form.get("token");
    const link = token === null ? undefined : liveLink(token);
    if (token !== null && !(link && canMail(link))) return deadLink();
    const reviewers = link ? [link.name] : context.policy().people.withAddress("email", form.get("email") ?? "");
    await mailLinks(context, reviewers, localPath(link?.next ?? form.get("next")));
    return { redirect: "/sign-in/sent" };
  });

  pages.serveOpen("GET /sign-in/sent", async () => mailSentPage());

  pages.serveOpen(`GET ${SIGN_IN_LINK_PATH}`, async ({ query, session }) => {
    const token = query.get("token") ?? "";
    const link = liveLink(token);
    if (!link) {
      // An old mail's link still says where it led, which grants nothing.
      const next = localPath(openSignInToken(context.seals, token, new Date(0))?.next);
      return session && next ? { redirect: next } : deadLink(next);
    }
    if (session && sourceOf(session) === sourceOf(link)) return { redirect: localPath(link.next) ?? "/" };
    return (await isSpent(context.db, link)) ? spentLinkPage(token, canMail(link)) : linkPage(link, token);
  });

  pages.serveOpen(`POST ${SIGN_IN_LINK_PATH}`, async ({ form, reply }) => {
    const token = form.get("token") ?? "";
    const link = liveLink(token);
    if (!link) return deadLink();
    if (!(await spend(context.db, link))) return spentLinkPage(token, canMail(link));
    startSession(context, reply, link);
    return { redirect: localPath(link.next) ?? "/" };
  });

  pages.serve("POST /sign-out", async ({ form, session, reply }) => {
    await endSessions(context, session, form.has("everywhere") ? undefined : session.id);
    forgetSession(context, reply);
    return { redirect: "/sign-in" };
  });
}
