import { Facet, Grouping, Selection } from "../../schemas/routes/analytics.js";
import { EVER } from "./address.js";

const DEFAULT_SINCE = "7d";
const TIME_REMEDY =
  "Write a date such as 2030-01-31, a UTC time such as 2030-01-31 09:00, a time ago such as 7d, or now.";

/** This is a time as the page itself prints it, with or without its seconds and zone. */
const PRINTED_TIME = /^(\d{4}-\d\d-\d\d)[ T]+(\d\d:\d\d)(:\d\d(?:\.\d+)?)? *(?:UTC|Z)?$/i;

/** These are the fields of the filter's form, as they were typed. */
export type Typed = Record<"since" | "until" | "facet" | "key", string>;
export type FieldErrors = Partial<Record<keyof Typed, string>>;

export interface Filter {
  typed: Typed;
  selection: Selection;
  by?: Grouping;
  errors: FieldErrors;
}

function boundOf(typed: string, now: Date): string | undefined {
  const text = typed.trim();
  const word = text.toLowerCase();
  if (["", EVER, "all"].includes(word)) return undefined;
  if (word === "now") return now.toISOString();
  const [, date, time, seconds = ":00"] = PRINTED_TIME.exec(text) ?? [];
  if (date) return `${date}T${time}${seconds}Z`;
  return /^\d+ *[hd]$/.test(word) ? word.replaceAll(" ", "") : text;
}

/** The page's query is the summary's, except that its form sends a filter as `facet` and `key`, and sends empty fields. */
export function readFilter(query: URLSearchParams, now: Date): Filter {
  const given = (name: string): string => query.get(name) ?? "";
  const linked = Facet.options.filter((facet) => given(facet) !== "");
  const typed = {
    since: given("since").trim() || given("until").trim() ? given("since") : DEFAULT_SINCE,
    until: given("until"),
    facet: linked[0] ?? given("facet"),
    key: given(linked[0] ?? "key"),
  };
  const key = linked.length > 0 ? typed.key : typed.key.trim();
  const facet = Facet.safeParse(typed.facet).data;
  const selection = {
    since: boundOf(typed.since, now),
    until: boundOf(typed.until, now),
    ...(facet && key && { [facet]: key }),
  };

  const errors: FieldErrors = {};
  for (const { path, message } of Selection.safeParse(selection).error?.issues ?? []) {
    if (path[0] === "since" || path[0] === "until") errors[path[0]] = TIME_REMEDY;
    else errors.key = `This can't be a name: ${message}.`;
  }
  if (key && !facet) errors.facet = "Choose what the name is of.";
  if (linked.length > 1) errors.facet = `Figures are kept for one filter at a time: choose ${linked.join(" or ")}.`;
  return { typed, selection, errors, by: Grouping.safeParse(query.get("by")).data };
}
