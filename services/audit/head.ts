import type { ServiceContext } from "../../platform/bus/service.js";
import type { Queryable, Transaction } from "../../platform/db/database.js";
import type { CheckpointClaims } from "../../schemas/audit.js";
import { GENESIS_HASH } from "./chain.js";

export type Head = Pick<CheckpointClaims, "seq" | "hash" | "dropped_through" | "unsealed_through">;

const EMPTY: Head = { seq: 0, hash: GENESIS_HASH, dropped_through: 0, unsealed_through: 0 };
const PURPOSE = "audit-head";
const NEVER = new Date("9999-01-01T00:00:00Z");

interface Row {
  head: string;
  seal: string;
}

/**
 * The chain's end, sealed with the secret at every commit. Exports sign what the seal says, so someone who can write
 * the database but lacks the secret can't have a rewritten chain signed as if nothing had happened.
 */
export class Heads {
  readonly #context: Pick<ServiceContext, "seals" | "clock" | "log">;

  constructor(context: Pick<ServiceContext, "seals" | "clock" | "log">) {
    this.#context = context;
  }

  async read(db: Queryable): Promise<Head> {
    const [row] = await db.query<Row>("select head, seal from audit.head where id = 1");
    return row ? this.#open(row) : EMPTY;
  }

  /** Locks the head until the transaction ends. */
  async lock(tx: Transaction): Promise<Head> {
    tx.write("insert into audit.head values (1, $1, '') on conflict do nothing", [JSON.stringify(EMPTY)]);
    const [row] = await tx.query<Row>("select head, seal from audit.head where id = 1 for update");
    return this.#open(row as Row);
  }

  save(tx: Transaction, head: Head): void {
    const seal = this.#context.seals.seal(PURPOSE, head, NEVER);
    tx.write("update audit.head set head = $1, seal = $2 where id = 1", [JSON.stringify(head), seal]);
  }

  /** A lost secret looks the same as a forgery, and must not stop the record. The chain goes on, and every later export is marked. */
  #open(row: Row): Head {
    const { seals, clock, log } = this.#context;
    const sealed = seals.open<Head>(PURPOSE, row.seal, clock.now());
    if (sealed) return sealed;
    const head: Head = JSON.parse(row.head);
    if (head.seq > 0) {
      log.error(
        { seq: head.seq },
        "the audit's seal is not from an accepted secret: the secret was replaced with no overlap, or the table was changed",
      );
    }
    return { ...head, unsealed_through: head.seq };
  }
}
