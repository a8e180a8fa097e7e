import type { Queryable } from "../../../platform/db/database.js";
import type { Escalation } from "../../../schemas/escalation.js";
import { escalationIdOf } from "../../../schemas/ids.js";
import { RESERVED_ID_PREFIX } from "../../../schemas/proposal.js";
import type { Identity } from "../../../schemas/roles.js";
import { loadStates } from "../escalations/store.js";
import { grantIdIfAny, viewOf } from "../escalations/view.js";
import { type GrantRecord, toUse } from "../grants/record.js";
import { loadGrants } from "../grants/store.js";

export const ESCALATION_ID = /(esc_[0-9a-f]{32})/g;

/** This is what an escalation's page needs to know about others. */
export interface Related {
  /** These are the escalations that it names and that the viewer may open. */
  linked: string[];
  /** This is the latest ended escalation that it tries again. */
  earlier?: Escalation;
  /** This is the grant that it gave, or the one whose outcome it asks about. */
  grant?: Pick<GrantRecord, "outcome" | "outcomeBy">;
}

/** The gate's question of whether this escalation's action took effect has this id, if it was ever asked. */
export function confirmationIdOf({ agent, grant }: Escalation): string | undefined {
  return grant && escalationIdOf(agent, `${RESERVED_ID_PREFIX}unconfirmed:${grant.grant_id}`);
}

function followedIds({ agent, proposal, report }: Escalation): string[] {
  const found = report.triggers.flatMap(({ code, message }) =>
    code === "follows_escalation" ? (message.match(ESCALATION_ID) ?? []) : [],
  );
  return proposal.follows === undefined ? found : [...found, escalationIdOf(agent, proposal.follows)];
}

async function openableBy(db: Queryable, { role, name }: Identity, ids: string[]): Promise<string[]> {
  if (ids.length === 0) return [];
  const rows = await db.query<{ id: string }>(
    `select id from "authorization".escalations
     where id = any($1::text[]) and raised is not null and ($2::text is null or $2 = any(reviewers)) order by id`,
    [ids, role === "reviewer" ? name : null],
  );
  return rows.map(({ id }) => id);
}

export async function loadRelated(db: Queryable, escalation: Escalation, viewer: Identity): Promise<Related> {
  const { agent, report, confirms } = escalation;
  const followed = followedIds(escalation);
  const recent = report.recent_actions.map(({ id }) => escalationIdOf(agent, id));
  const grantId = confirms?.grant_id ?? escalation.grant?.grant_id;
  const [linked, states, grants] = await Promise.all([
    openableBy(db, viewer, [...followed, ...recent].concat(confirmationIdOf(escalation) ?? [])),
    followed.length > 0 && !confirms ? loadStates(db, followed) : undefined,
    loadGrants(db, grantId ? [grantId] : []),
  ]);
  // A larger second try can go to other people than the first. They see the same agent's first try all the same.
  const [last] = [...(states?.values() ?? [])]
    .flatMap((state) => (state?.decision ? state : []))
    .filter(({ raised }) => raised.id !== escalation.id && (raised.agent === agent || linked.includes(raised.id)))
    .sort((a, b) => b.raised.raised_at.localeCompare(a.raised.raised_at));
  const lastGrantId = last && grantIdIfAny(last);
  const [lastGrant] = (await loadGrants(db, lastGrantId ? [lastGrantId] : [])).values();
  const earlier = last && viewOf(last, lastGrant && toUse(lastGrant));
  return { linked, earlier, grant: grants.get(grantId ?? "") };
}
