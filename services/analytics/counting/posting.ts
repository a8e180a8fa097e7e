import Big from "big.js";
import { Facet } from "../../../schemas/routes/analytics.js";

export const DIMENSIONS = ["all", ...Facet.options, "mandate_clause", "reviewer", "calibration"] as const;
export type Dimension = (typeof DIMENSIONS)[number];

/** A dimension and a key in it, with a tab between. No label can hold a tab or be empty, so "" stands for none. */
export type Account = `${Dimension}\t${string}`;

export function account(dimension: Dimension, ...parts: (string | null | undefined)[]): Account {
  return `${dimension}\t${parts.map((part) => part ?? "").join("\t")}`;
}

export function splitAccount(text: Account): [dimension: Dimension, key: string] {
  const tab = text.indexOf("\t");
  return [text.slice(0, tab) as Dimension, text.slice(tab + 1)];
}

export function keyParts(key: string): (string | null)[] {
  return key.split("\t").map((part) => part || null);
}

export const ALL = account("all");

/** Counts, and decimal strings. A name with a colon is one of a family, such as `stopped:EUR`. */
export type Measures = Record<string, number | string>;

/** Adds each measure to each account, at one moment. Every figure is a sum of postings, so their order can't matter. */
export interface Posting {
  atMs: number;
  accounts: Account[];
  measures: Measures;
  /** It also counts under this run's level. "" is a proposal outside any run, which counts under no level. */
  run?: string;
}

export function reversed(posting: Posting): Posting {
  const opposites = Object.entries(posting.measures).map(([name, value]) => [
    name,
    typeof value === "number" ? -value : new Big(value).neg().toFixed(),
  ]);
  return { ...posting, measures: Object.fromEntries(opposites) };
}

/** What turns the first postings into the second. */
export function correction(before: readonly Posting[], after: readonly Posting[]): Posting[] {
  if (before.length === 0) return [...after];
  return JSON.stringify(before) === JSON.stringify(after) ? [] : [...before.map(reversed), ...after];
}
