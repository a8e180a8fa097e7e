import type { Operation } from "../../../schemas/verdict.js";
import type { Ending } from "../check.js";
import { hasGrant } from "../history/entry.js";
import type { WholeRecord } from "../proposals/record.js";
import { windowKeys } from "./rules.js";
import type { Reservation } from "./windows.js";

export type Reserved = Pick<Reservation, "key" | "escalationId" | "anyEnding">;

/** A reservation is lowered to `keep`, or removed if that is absent. */
export type Release = Reserved & { keep?: string };

/** An agent's own withdrawal frees nothing, and nor does a restore, after which the grant may have been used. */
function isPerson(by: string): boolean {
  return by.startsWith("reviewer:") || by.startsWith("operator:");
}

/** An expired grant's reservation stays, or an agent that acts without redeeming would regain its allowance. */
function hadExpired({ state: { permit, grant_expires_at } }: WholeRecord, time: string): boolean {
  const expiresAtMs = permit ? permit.exp * 1000 : Date.parse(grant_expires_at ?? "");
  return Date.parse(time) >= expiresAtMs;
}

function afterNarrowing(
  { agent, state: { verdict } }: WholeRecord,
  operation: Operation,
  reserved: Reserved[],
): Release[] {
  const dropped = new Set(windowKeys("counterparty", agent, verdict));
  for (const key of windowKeys("counterparty", agent, { ...verdict, operation })) dropped.delete(key);
  const { amount } = operation;
  const keep = amount?.currency === verdict.operation?.amount?.currency ? amount?.value : undefined;
  return reserved.flatMap((each) => {
    if (each.anyEnding || dropped.has(each.key)) return [each];
    return keep === undefined ? [] : [{ ...each, keep }];
  });
}

/** Says what an ending frees of its proposal's reservations. */
export function releasesOf({ event, record }: Ending, reserved: Reserved[]): Release[] {
  if (!record || event.name === "grant-redeemed") return [];
  if (event.name === "grant-revoked") {
    return isPerson(event.data.by) && !hadExpired(record, event.time) ? reserved : [];
  }
  const { status, operation } = event.data;
  if (status === "narrowed" && operation) return afterNarrowing(record, operation, reserved);
  return hasGrant(status) ? reserved.filter(({ anyEnding }) => anyEnding) : reserved;
}
