import { hash } from "node:crypto";
import type { Transaction } from "./database.js";

/** A transaction must take the kinds of lock in this order, so that no two can wait for each other. */
const LOCK_CLASSES = {
  migrations: 7420,
  history: 7421,
  limits: 7422,
  routing: 7423,
  escalations: 7424,
  grants: 7425,
  stops: 7430,
};

/** PostgreSQL's lock table is small and shared, so names share a bounded number of locks. */
const LOCKS_PER_CLASS = 512;

/**
 * Makes transactions that name the same thing take turns until they end, across replicas, even if it has no row yet.
 * Statements issued afterwards see all that the previous holder wrote.
 */
export function lock(tx: Transaction, kind: keyof typeof LOCK_CLASSES, names: Iterable<string>): void {
  const slots = [...new Set(names)].map(
    (name) => Number.parseInt(hash("sha1", name).slice(0, 6), 16) % LOCKS_PER_CLASS,
  );
  if (slots.length === 0) return;
  tx.write("select count(pg_advisory_xact_lock($1::int, slot)) from unnest($2::int[]) as slot", [
    LOCK_CLASSES[kind],
    [...new Set(slots)].sort((a, b) => a - b),
  ]);
}
