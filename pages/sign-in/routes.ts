import type { FastifyReply } from "fastify";
import { modeOf } from "../../platform/bus/mode.js";
import type { ServiceContext } from "../../platform/bus/service.js";
import { derivedId } from "../../schemas/ids.js";
import { endSessions } from "../../services/authorization/sessions/ending.js";
import { MIN_MS_BETWEEN_MAILS, mailLinks } from "../../services/authorization/sessions/links.js";
import { readCookie, setCookie } from "../server/cookies.js";
import type { Pages } from "../server/pages.js";
import { forgetSession } from "../server/session-cookie.js";
import { addressFor, liveLink, serveLinks } from "./link-routes.js";
import { localPath } from "./local-path.js";
import { oidcProvider } from "./oidc.js";
import { serveOidc } from "./oidc-routes.js";
import { deadLinkPage, mailAskedPage, signInPage, type Ways } from "./view.js";

const ASKED_COOKIE = "asked";

const PROBLEMS = Object.entries({
  unsent: "Your session had ended, so nothing was changed. Sign in and send it again.",
  already: "This browser was already signed out. If others may not be, sign in and choose Sign out everywhere.",
});

/** In a cluster, the notifier may have a mail server that this process is not told of. */
function mailServerOf(env: NodeJS.ProcessEnv): Ways["mail"] {
  if (env.SMTP_URL?.trim()) return "set";
  return modeOf(env) === "embedded" ? "none" : "unknown";
}

/** The browser remembers what it asked for. The bus's own record would tell a stranger which addresses are in use. */
function noteAsked(context: ServiceContext, reply: FastifyReply, address: string): "first" | "again" {
  const [now, asked] = [context.clock.now(), derivedId(address.trim().toLowerCase())];
  const before = context.seals.open(ASKED_COOKIE, readCookie(context, reply.request, ASKED_COOKIE) ?? "", now);
  if (before === asked) return "again";
  const sealed = context.seals.seal(ASKED_COOKIE, asked, new Date(now.getTime() + MIN_MS_BETWEEN_MAILS));
  setCookie(context, reply, ASKED_COOKIE, sealed, MIN_MS_BETWEEN_MAILS);
  return "first";
}

export function serveSignIn(context: ServiceContext, pages: Pages): void {
  const provider = oidcProvider(context.env);
  const ways = { oidc: provider !== undefined, mail: mailServerOf(context.env) };
  if (provider) serveOidc(context, pages, provider, ways);
  serveLinks(context, pages, ways);

  pages.serveOpen("GET /sign-in", async ({ query, session }) => {
    const next = localPath(query.get("next"));
    if (session) return { redirect: next ?? "/" };
    return signInPage({ ...ways, next, problem: PROBLEMS.find(([name]) => query.has(name))?.[1] });
  });

  pages.serveOpen("POST /sign-in", async ({ form, reply }) => {
    const token = form.get("token");
    const link = token === null ? undefined : await liveLink(context, token);
    const address = token === null ? (form.get("email") ?? "") : link && addressFor(context, link);
    if (address === undefined) return deadLinkPage(ways);
    if (noteAsked(context, reply, address) === "again") return { redirect: "/sign-in/sent?again" };
    const reviewers = link ? [link.name] : context.policy().people.withEmail(address);
    await mailLinks(context, reviewers, localPath(link?.next ?? form.get("next")));
    return { redirect: "/sign-in/sent" };
  });

  pages.serveOpen("GET /sign-in/sent", async ({ query }) => mailAskedPage(ways, query.has("again")));

  // The second half of a double click has no session, and must not be told that nothing was changed.
  pages.serveOpen("POST /sign-out", async ({ form, session, reply }) => {
    const everywhere = form.has("everywhere");
    if (session) await endSessions(context, session, everywhere ? undefined : session.id);
    forgetSession(context, reply);
    return { redirect: everywhere && !session ? "/sign-in?already" : "/sign-in" };
  });
}
