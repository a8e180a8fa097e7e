import type { Citation, Claim, ClaimStatus } from "../schemas/proposal.js";
import { BusError } from "./errors.js";
import { exactCopy } from "./exact-json.js";

export interface LedgerEntry {
  worker: string;
  claim: Claim;
}

const WEAKEST_FIRST: ClaimStatus[] = ["CONFLICTED", "NOT_VERIFIED", "PARTIALLY_SUPPORTED", "SUPPORTED"];

/**
 * What each worker has claimed, and on what sources. Entries are only ever added, so ledgers merge to the same result
 * in any order, and no hand-off can make a claim look better supported than a worker found it.
 */
export class ClaimLedger {
  readonly #entries = new Map<string, LedgerEntry>();

  /** From what `toJSON` gave, or its JSON text. */
  static from(saved: string | readonly LedgerEntry[]): ClaimLedger {
    const entries: unknown = typeof saved === "string" ? parsed(saved) : saved;
    if (!Array.isArray(entries)) {
      throw new BusError("invalid_request", "This is not a saved claim ledger. Pass what JSON.stringify(ledger) gave.");
    }
    const ledger = new ClaimLedger();
    for (const entry of entries) ledger.add(entry?.worker, entry?.claim);
    return ledger;
  }

  add(worker: string, claim: Claim): this {
    if (typeof worker !== "string" || !isClaim(claim)) {
      throw new BusError(
        "invalid_request",
        `A ledger entry needs a worker, and a claim with a claim_id, a statement, a status (${WEAKEST_FIRST.join(", ")}), and a source_id and a version in each source.`,
      );
    }
    const key = [claim.claim_id, readingOf(claim), claim.status, worker, claim.sources?.map(citationKey)];
    this.#entries.set(JSON.stringify(key), exactCopy({ worker, claim }));
    return this;
  }

  merge(...others: ClaimLedger[]): this {
    for (const { worker, claim } of others.flatMap((other) => other.toJSON())) this.add(worker, claim);
    return this;
  }

  /**
   * For a proposal's `claims`: all of them, or those named. Each has every source that was cited for it and the weakest
   * status that it was given. Where workers read one claim differently, each reading is kept, as CONFLICTED.
   */
  claims(...ids: string[]): Claim[] {
    const byId = grouped(
      this.toJSON().map(({ claim }) => claim),
      ({ claim_id }) => claim_id,
    );
    return (ids.length > 0 ? ids : [...byId.keys()]).flatMap((id) => {
      const claims = byId.get(id);
      if (!claims) throw new BusError("invalid_request", `The ledger has no claim ${JSON.stringify(id)}.`);
      const readings = [...grouped(claims, readingOf).values()].map(combined);
      if (readings.length === 1) return readings;
      return readings.map((claim, at) => ({ ...claim, claim_id: `${id}~${at + 1}`, status: "CONFLICTED" as const }));
    });
  }

  toJSON(): LedgerEntry[] {
    return exactCopy([...this.#entries].sort(([a], [b]) => (a < b ? -1 : 1)).map(([, entry]) => entry));
  }
}

function combined(claims: [Claim, ...Claim[]]): Claim {
  const status = WEAKEST_FIRST.find((weak) => claims.some((claim) => claim.status === weak)) as ClaimStatus;
  const cited = claims.flatMap((claim) => claim.sources ?? []);
  return { ...claims[0], status, sources: [...grouped(cited, citationKey).values()].map(([source]) => source) };
}

function grouped<Item>(items: Item[], keyOf: (item: Item) => string): Map<string, [Item, ...Item[]]> {
  const groups = new Map<string, [Item, ...Item[]]>();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.get(key)?.push(item)) groups.set(key, [item]);
  }
  return groups;
}

function readingOf({ statement, effective_date, scope }: Claim): string {
  return JSON.stringify([statement, effective_date, scope]);
}

function citationKey({ source_id, version, location, quote }: Citation): string {
  return JSON.stringify([source_id, version, location, quote]);
}

function isClaim(claim: Claim | undefined): boolean {
  const sources = claim?.sources ?? [];
  return (
    typeof claim?.claim_id === "string" &&
    typeof claim.statement === "string" &&
    WEAKEST_FIRST.includes(claim.status) &&
    Array.isArray(sources) &&
    sources.every((source) => typeof source?.source_id === "string" && typeof source.version === "string")
  );
}

function parsed(text: string): unknown {
  try {
    return JSON.parse(text.trim());
  } catch {
    return undefined;
  }
}
