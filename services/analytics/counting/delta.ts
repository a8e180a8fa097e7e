import Big from "big.js";
import { AgentFacet, Facet } from "../../../schemas/routes/analytics.js";

export const DIMENSIONS = [
  "all",
  ...Facet.options,
  "mandate_clause",
  "reviewer",
  "calibration",
  "watched",
  ...AgentFacet.options.map((facet) => `agent_${facet}` as const),
] as const;
export type Dimension = (typeof DIMENSIONS)[number];

/** A series is a dimension and a key, joined by a tab. No label can hold a tab or be empty, so "" stands for none. */
export type Series = `${Dimension}\t${string}`;

export function seriesOf(dimension: Dimension, ...parts: (string | null | undefined)[]): Series {
  return `${dimension}\t${parts.map((part) => part ?? "").join("\t")}`;
}

export function splitSeries(text: Series): [dimension: Dimension, key: string] {
  const tab = text.indexOf("\t");
  return [text.slice(0, tab) as Dimension, text.slice(tab + 1)];
}

export function keyParts(key: string): (string | null)[] {
  return key.split("\t").map((part) => part || null);
}

export const ALL = seriesOf("all");

/** Values are counts or decimal strings. A name with a colon belongs to a family, such as `stopped:EUR`. */
export type Measures = Record<string, number | string>;

/** A delta adds each measure to each series at one time. Every figure is a sum of deltas, so their order can't matter. */
export interface MetricDelta {
  atMs: number;
  /** These are the series. The field keeps this name, under which it is stored. */
  accounts: Series[];
  measures: Measures;
  /** It also counts under this run's level. "" is a proposal outside any run, which counts under no level. */
  run?: string;
}

export function negated(delta: MetricDelta): MetricDelta {
  const opposites = Object.entries(delta.measures).map(([name, value]) => [
    name,
    typeof value === "number" ? -value : new Big(value).neg().toFixed(),
  ]);
  return { ...delta, measures: Object.fromEntries(opposites) };
}

/** Returns the deltas that turn the sum of `before` into the sum of `after`. */
export function correction(before: readonly MetricDelta[], after: readonly MetricDelta[]): MetricDelta[] {
  if (before.length === 0) return [...after];
  return JSON.stringify(before) === JSON.stringify(after) ? [] : [...before.map(negated), ...after];
}
