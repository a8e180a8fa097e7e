import type { ServiceContext } from "../../../platform/bus/service.js";
import type { SignInLink } from "../../../platform/keys/sign-in-link.js";
import { derivedId } from "../../../schemas/ids.js";
import { endedSessions } from "../tables.js";

/** A second tap cancels the first one's answer, so the browser that spent a link may press it again for this long. */
const REPEAT_WITHIN_MS = 2 * 60_000;

type Context = Pick<ServiceContext, "db" | "clock">;

/** Every press of one link begins the same session, so one sign-out ends them all. */
export function sessionIdOf({ id }: SignInLink): string {
  return derivedId("session", id);
}

/** A link ends as a session that began when it was made would. One that doesn't say when that was counts as old. */
export function hasEnded({ db }: Context, link: SignInLink): Promise<boolean> {
  return endedSessions.has(db, {
    ...link,
    id: sessionIdOf(link),
    startedAt: link.issuedAt ?? new Date(0).toISOString(),
  });
}

function repeatsSince({ clock }: Context): Date {
  return new Date(clock.now().getTime() - REPEAT_WITHIN_MS);
}

export async function isSpent(context: Context, { id }: SignInLink, browser?: string): Promise<boolean> {
  const rows = await context.db.query(
    `select from "authorization".spent_links where id = $1 and (browser = $2 and spent_at > $3) is not true`,
    [id, browser ? derivedId(browser) : null, repeatsSince(context)],
  );
  return rows.length > 0;
}

/** Returns true only for the first caller, and for its browser a moment later. */
export async function spend(context: Context, { id }: SignInLink, browser?: string): Promise<boolean> {
  const rows = await context.db.query(
    `insert into "authorization".spent_links as spent values ($1, $2, $3)
     on conflict (id) do update set browser = $2 where spent.browser = $2 and spent.spent_at > $4 returning id`,
    [id, browser ? derivedId(browser) : null, context.clock.now(), repeatsSince(context)],
  );
  return rows.length > 0;
}
