import type { EventData } from "../../schemas/events/catalogue.js";
import { type ServiceName, sourceOf } from "../../schemas/roles.js";
import { columns } from "../db/columns.js";
import type { Queryable, Transaction } from "../db/database.js";
import { MAX_LINK_LIFETIME_MS } from "../keys/sign-in-link.js";
import { SESSION_LIFETIME_MS, type Session } from "./session.js";

const KEPT_MS = Math.max(SESSION_LIFETIME_MS, MAX_LINK_LIFETIME_MS);

/** Each service with pages keeps its own record of `sessions-ended` events. `table` is part of its released migration. */
export class EndedSessions {
  readonly table: string;
  readonly #name: string;

  constructor(service: ServiceName) {
    this.#name = `"${service}".ended_sessions`;
    this.table = `
      -- An empty session_id stands for every session that began by then.
      create table ${this.#name} (
        subject text not null,
        session_id text not null,
        at timestamptz not null,
        primary key (subject, session_id)
      );
      create index on ${this.#name} (at);`;
  }

  /** Repeats and order change nothing. It also deletes the endings whose sessions and links have expired anyway. */
  record(tx: Transaction, endings: readonly EventData<"sessions-ended">[], now: Date): void {
    if (endings.length === 0) return;
    tx.write(`delete from ${this.#name} where at < $1`, [new Date(now.getTime() - KEPT_MS)]);
    tx.write(
      `insert into ${this.#name} as ended
       select subject, coalesce(id, ''), max(at)
       from unnest($1::text[], $2::text[], $3::timestamptz[]) as given (subject, id, at) group by 1, 2
       on conflict (subject, session_id) do update set at = greatest(ended.at, excluded.at)`,
      columns(endings, "subject", "session_id", "at"),
    );
  }

  async has(db: Queryable, session: Session): Promise<boolean> {
    const rows = await db.query(
      `select from ${this.#name} where subject = $1 and (session_id = $2 or (session_id = '' and at >= $3))`,
      [sourceOf(session), session.id, session.startedAt],
    );
    return rows.length > 0;
  }
}
