import type { ServiceContext } from "../../platform/bus/service.js";
import { openSignInToken, SIGN_IN_LINK_PATH, type SignInLink } from "../../platform/keys/sign-in-link.js";
import { maySignIn, type Session } from "../../platform/sessions/session.js";
import { sourceOf } from "../../schemas/roles.js";
import { hasEnded, isSpent, sessionIdOf, spend } from "../../services/authorization/sessions/spent-links.js";
import { browserOf } from "../server/csrf.js";
import type { PageRequest, PageResponse, Pages } from "../server/pages.js";
import { startSession } from "../server/session-cookie.js";
import { localPath } from "./local-path.js";
import { deadLinkPage, linkPage, spentLinkPage, type Ways } from "./view.js";

export async function liveLink(context: ServiceContext, token: string): Promise<SignInLink | undefined> {
  const link = openSignInToken(context.seals, token, context.clock.now());
  return link && maySignIn(context, link) && !(await hasEnded(context, link)) ? link : undefined;
}

export function addressFor({ policy }: ServiceContext, { role, name }: SignInLink): string | undefined {
  return role === "reviewer" ? policy().people.emailOf(name) : undefined;
}

export function serveLinks(context: ServiceContext, pages: Pages, ways: Ways): void {
  async function follow(
    token: string,
    given: PageRequest<Session | undefined>,
    pressed: boolean,
  ): Promise<PageResponse> {
    const { session, reply } = given;
    const link = await liveLink(context, token);
    if (!link) {
      // An old mail's link still says where it led, which grants nothing.
      const old = openSignInToken(context.seals, token, new Date(0));
      const next = localPath(old?.next);
      const leadsOn = session && old && (next !== undefined || sourceOf(session) === sourceOf(old));
      return leadsOn ? { redirect: next ?? "/" } : deadLinkPage(ways, next);
    }
    const onward = { redirect: localPath(link.next) ?? "/" };
    if (session && sourceOf(session) === sourceOf(link)) {
      // Its owner has followed it, so nobody else may sign in with it.
      await spend(context, link);
      return onward;
    }
    const browser = browserOf(context, reply.request, session);
    const spent = pressed ? !(await spend(context, link, browser)) : await isSpent(context, link, browser);
    if (spent) return spentLinkPage(token, ways.mail !== "none" && addressFor(context, link) !== undefined);
    if (!pressed) return linkPage(link, token);
    startSession(context, reply, link, sessionIdOf(link));
    return onward;
  }

  pages.serveOpen(`GET ${SIGN_IN_LINK_PATH}`, (given) => follow(given.query.get("token") ?? "", given, false));
  pages.serveOpen(`POST ${SIGN_IN_LINK_PATH}`, (given) => follow(given.form.get("token") ?? "", given, true));
}
