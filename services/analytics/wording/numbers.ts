import Big from "big.js";
import type { Figures, Overview } from "../../../schemas/routes/analytics.js";
import { visibleLine } from "../../../schemas/visible.js";

export const NO_VALUE = "–";

const MAX_CURRENCIES = 4;
const grouped = new Intl.NumberFormat("en", { maximumFractionDigits: 1 });

export function formatCount(count: number | null): string {
  return count === null ? NO_VALUE : grouped.format(count);
}

/** A rate that is just above 0% or just below 100% is never rounded to it. */
export function percent(rate: number | null): string {
  if (rate === null) return NO_VALUE;
  if (rate > 0 && rate < 0.001) return "<0.1%";
  return rate < 1 && rate > 0.999 ? ">99.9%" : `${grouped.format(rate * 100)}%`;
}

export function duration(seconds: number | null): string {
  if (seconds === null) return NO_VALUE;
  if (seconds < 120) return `${grouped.format(seconds)} s`;
  return seconds < 7200 ? `${grouped.format(seconds / 60)} min` : `${grouped.format(seconds / 3600)} h`;
}

function exactly(amount: Big): string {
  const [units = "", fraction] = amount.toFixed().split(".");
  return `${grouped.format(BigInt(units))}${fraction ? `.${fraction.padEnd(2, "0")}` : ""}`;
}

/** Sums these parts, for each currency separately. */
export function money({ amounts }: Figures, ...parts: ("escalated" | "stopped" | "narrowed")[]): string {
  const texts = amounts.flatMap((amount) => {
    const sum = parts.reduce((total, part) => total.plus(amount[part]), new Big(0));
    return sum.eq(0) ? [] : `${exactly(sum)} ${visibleLine(amount.currency ?? "(no currency)")}`;
  });
  const more = texts.length > MAX_CURRENCIES ? [`${texts.length - MAX_CURRENCIES} more currencies`] : [];
  return [...texts.slice(0, MAX_CURRENCIES), ...more].join(" and ");
}

export function utcTime(time: string): string {
  return time.replace("T", " ").replace(/(:00)?\.000Z$|Z$/, "");
}

export function period({ since, until }: Pick<Overview, "since" | "until">): string {
  if (since && until) return `From ${utcTime(since)} to ${utcTime(until)} UTC`;
  if (since) return `Since ${utcTime(since)} UTC`;
  return until ? `Before ${utcTime(until)} UTC` : "All time";
}
