import { z } from "zod";
import { Clause } from "../config.js";
import { DateOrTime, Duration, Label, Name, Time } from "../primitives.js";
import { type ApiRoute, PageQuery } from "./route.js";

const READERS = ["operator", "auditor"] as const;

export const Facet = z.enum(["agent", "tool", "clause", "trigger", "route", "model", "level"]);
export type Facet = z.infer<typeof Facet>;

/** One agent's figures can be grouped by these. */
export const AgentFacet = Facet.extract(["clause", "tool", "trigger"]);
export type AgentFacet = z.infer<typeof AgentFacet>;

/** What a mandate's `default` decided counts under this clause. */
export const DEFAULT_CLAUSE = "(default)";

export const Grouping = z.enum([...Facet.options, "hour", "day"]);
export type Grouping = z.infer<typeof Grouping>;

export const Bound = z
  .string()
  .refine(
    (text) => DateOrTime.safeParse(text).success || Duration.safeParse(text).success,
    "must be an RFC 3339 time such as 2030-01-01T09:00:00Z, a date such as 2030-01-01, or a time ago such as 7d",
  );

/** A selection is a period, and at most one facet to filter by. */
export const Selection = z.strictObject({
  since: Bound.optional().describe("Inclusive, to the millisecond. A date is midnight UTC; `7d` is that long ago."),
  until: Bound.optional().describe("Exclusive."),
  agent: Label.optional(),
  tool: Label.optional(),
  clause: Label.optional(),
  trigger: Label.optional(),
  route: Label.optional(),
  model: Label.optional(),
  level: Label.optional(),
});
export type Selection = z.infer<typeof Selection>;

export const SummaryQuery = Selection.extend({
  by: Grouping.optional(),
  after: PageQuery.after,
  limit: z.coerce.number().int().min(1).max(1000).default(1000),
});
export type SummaryQuery = z.infer<typeof SummaryQuery>;

const Rate = z.number().nullable().describe("A fraction. Null when its denominator is 0.");
const CountIfKnown = z.int().nullable().describe("Null where the grouping or the filter does not apply to it.");
const Quantiles = z.object({ median: z.number().nullable(), p95: z.number().nullable() });
const Period = z.object({ since: Time.nullable(), until: Time.nullable() });

export const Figures = z.object({
  proposals: z.int(),
  permitted: z.int(),
  denied: z.int(),
  escalated: z.int(),
  escalation_rate: Rate,
  denial_rate: Rate,
  pending: z.int(),
  approved: z.int(),
  narrowed: z.int(),
  rejected: z.int(),
  evidence_requested: z.int(),
  answered: z.int(),
  expired: z.int(),
  withdrawn: z.int(),
  approved_unchanged_rate: Rate,
  runs: CountIfKnown,
  runs_escalated: CountIfKnown,
  worker_steps: CountIfKnown,
  cloud_requests: z.int(),
  decision_seconds: Quantiles,
  waiting_seconds: z.number(),
  amounts: z.array(
    z.object({ currency: z.string().nullable(), escalated: z.string(), stopped: z.string(), narrowed: z.string() }),
  ),
  claims: z.int(),
  claims_corrected: z.int(),
  signals_resolved: z.int(),
  repeats_denied: z.int(),
  repeats_escalated: z.int(),
  confirmations: CountIfKnown,
  outcomes_unknown: CountIfKnown,
  outcomes_unresolved: CountIfKnown,
  spot_checks: z.object({
    requested: z.int(),
    marked: z.int(),
    wrong: z.int(),
    error_rate: Rate,
    interval: z.object({ low: z.number(), high: z.number() }).nullable().describe("Wilson's, at 95%."),
  }),
  standing: z.object({
    covered: z.int().describe("Those of `permitted` that a standing approval covered. Each saved a question."),
    saved_rate: Rate,
  }),
  watched: z
    .object({ calls: z.int(), permitted: z.int(), escalated: z.int(), denied: z.int() })
    .describe("Watched calls, by what enforcing would have given. They are in no other figure."),
});
export type Figures = z.infer<typeof Figures>;

const Ungrouped = z
  .int()
  .describe("The agent's proposals that are in no group, because an older release counted them.");

export const Summary = z.object({
  ...Period.shape,
  ...Figures.shape,
  items: z.array(z.object({ key: z.string().nullable(), ...Figures.shape })).optional(),
  next: z.string().nullable().optional(),
  ungrouped: Ungrouped.optional(),
});
export type Summary = z.infer<typeof Summary>;

export const RunView = z.object({
  agent: Name,
  run: z.string(),
  level: z.string().nullable(),
  escalated: z.boolean().describe("A proposal of this run went to a person. Worker steps never set it."),
  units: z.array(
    z.object({ unit: z.string(), worker: z.string().nullable(), routing_tier: z.string().nullable(), steps: z.int() }),
  ),
});
export type RunView = z.infer<typeof RunView>;

const Calibration = z.object({
  sample: z.int(),
  brier: z.number().nullable(),
  bins: z.array(z.object({ from: z.number(), to: z.number(), reviewed: z.int(), right: z.int(), stated: z.number() })),
});
export type Calibration = z.infer<typeof Calibration>;

const Row = z.object({
  key: z.string().nullable(),
  ...Figures.pick({ proposals: true, permitted: true, denied: true, escalated: true, escalation_rate: true }).shape,
});

const Share = z.object({ count: z.int(), proposals: z.int() });

export const Draft = z.object({
  mandate: z.string(),
  before: z.string().nullable().describe("The clause to put it above. Null: at the end."),
  clause: Clause,
  saved: z.int().describe("Approved questions that it would have permitted."),
  replayed: z.int().describe("The latest decided questions of the period, among which those are."),
  refusals_checked: z
    .int()
    .describe("Calls of the tool that were rejected, narrowed or sent back. It permits none of them."),
  removes: z
    .object({ routes: z.array(z.string()), approvers: z.int().describe("The most people who approved one call.") })
    .describe("The review that those questions had."),
  listed: z.array(z.string()).describe("Arguments that varied. It permits only the values that were approved."),
});
export type Draft = z.infer<typeof Draft>;

const WatchedCost = { escalated: z.int(), denied: z.int(), questions_a_day: z.number() };

const Watching = z.object({
  mandates: z
    .array(z.object({ mandate: z.string(), enforced: z.array(z.string()) }))
    .describe("Those that only watch now, each with its enforced clauses."),
  days: z.int().describe("The period's days (UTC) on which any call was watched."),
  questions_a_day: z.number().nullable(),
  agents: z.array(z.object({ agent: z.string(), ...WatchedCost })),
  clauses: z.array(
    z.object({
      mandate: z.string().nullable(),
      clause: z.string().nullable(),
      reason: z.string().nullable(),
      ...WatchedCost,
    }),
  ),
});
export type Watching = z.infer<typeof Watching>;

/** The dashboard and `escbus report` both show this. */
export const Overview = z.object({
  ...Period.shape,
  totals: Figures,
  watching: Watching.describe("What enforcing would have cost."),
  calibration: Calibration,
  timeline: z.object({
    step: z.enum(["minute", "hour", "day"]),
    cut: z.boolean().describe("The period has activity before the first point, which only the totals cover."),
    points: z.array(
      z.object({ ...Row.shape, key: Time, ...Figures.pick({ worker_steps: true, cloud_requests: true }).shape }),
    ),
  }),
  agent: z
    .object({ leaders: z.record(AgentFacet, z.array(Row)), ungrouped: Ungrouped })
    .nullable()
    .describe("What makes one agent ask. Null unless the filter is `agent`."),
  fleet: z
    .object({
      leaders: z.record(Facet, z.array(Row)).describe("For each facet, the keys with the most escalations."),
      costly_clauses: z.array(
        z.object({
          mandate: z.string().nullable(),
          clause: z.string().nullable(),
          ...Figures.pick({ escalated: true, approved_unchanged_rate: true, waiting_seconds: true }).shape,
        }),
      ),
      reviewers: z.array(
        z.object({ reviewer: z.string(), asked: z.int(), votes: z.int(), approvals: z.int(), quick: z.int() }),
      ),
      rubber_stamps: z.array(
        z.object({ facet: z.enum(["route", "reviewer"]), key: z.string(), quick: z.int(), of: z.int() }),
      ),
      calibrations: z.array(
        z.object({
          model: z.string().nullable(),
          prompt_version: z.string().nullable(),
          tool: z.string().nullable(),
          ...Calibration.shape,
        }),
      ),
      rising: z.array(
        z.object({
          rate: z.enum(["escalation_rate", "denial_rate"]),
          facet: Facet.nullable(),
          key: z.string().nullable(),
          before: Share,
          now: Share,
        }),
      ),
      drafts: z.array(Draft),
    })
    .nullable()
    .describe("Comparisons across the fleet. Null under a filter."),
});
export type Overview = z.infer<typeof Overview>;
export type Fleet = NonNullable<Overview["fleet"]>;

export const analyticsRoutes = {
  summary: {
    method: "GET",
    path: "/v1/analytics/summary",
    summary: "Rates and the value of review for a period, in total and by one grouping.",
    roles: READERS,
    query: SummaryQuery,
    response: Summary,
  },
  run: {
    method: "GET",
    path: "/v1/analytics/runs/{agent}/{run}",
    summary: "A run's level, its units with their workers, and whether it reached a person.",
    roles: READERS,
    params: z.object({ agent: Name, run: Label }),
    response: RunView,
  },
  overview: {
    method: "GET",
    path: "/v1/analytics/overview",
    summary: "All that the dashboard shows: totals, a timeline, reviewers' load, calibration and advice.",
    roles: READERS,
    query: Selection,
    response: Overview,
  },
} as const satisfies Record<string, ApiRoute>;
