import type { ServiceContext } from "../../../platform/bus/service.js";
import type { Queryable } from "../../../platform/db/database.js";
import { Refusal } from "../../../schemas/errors.js";
import { AgentFacet, Facet, type Fleet, type Overview, type Selection } from "../../../schemas/routes/analytics.js";
import { draftClauses } from "../advice/drafts.js";
import { risingRates } from "../advice/rising.js";
import { rubberStamps } from "../advice/rubber-stamps.js";
import type { Range } from "../counting/buckets.js";
import { type Dimension, keyParts } from "../counting/delta.js";
import { type Sums, SumsByKey } from "../counting/sums.js";
import { readSums } from "../rollups.js";
import { calibrationOf, subjectOf } from "./calibration.js";
import { figuresOf, VERDICTS, verdictFigures } from "./figures.js";
import { groupReader, ungroupedCount } from "./grouping.js";
import { readTotals, resolveScope, type Scope } from "./scope.js";
import { ranked } from "./summary.js";
import { timelineOf } from "./timeline.js";
import { watchingOf } from "./watching.js";

const TOP_ROWS = 8;
const MAX_ROWS = 25;

type Context = Pick<ServiceContext, "db" | "clock" | "policy">;

export async function overviewOf(context: Context, selection: Selection): Promise<Overview | Refusal> {
  const { db, clock } = context;
  const scope = await resolveScope(db, selection, clock.now());
  if (scope instanceof Refusal) return scope;
  const totals = await readTotals(db, scope);
  return {
    ...scope.period,
    totals: figuresOf(totals, scope.dimension),
    watching: await watchingOf(db, context.policy(), scope, totals),
    calibration: calibrationOf(totals),
    timeline: await timelineOf(db, scope, clock.now()),
    agent: scope.dimension === "agent" ? await agentOf(db, scope, totals) : null,
    fleet: scope.dimension === "all" ? await fleetOf(context, scope.range) : null,
  };
}

async function agentOf(db: Queryable, scope: Scope, totals: Sums): Promise<Overview["agent"]> {
  const leaders: Record<AgentFacet, Fleet["leaders"][Facet]> = { clause: [], tool: [], trigger: [] };
  for (const facet of AgentFacet.options) {
    leaders[facet] = leadersOf((await groupReader(db, scope, facet)?.({ measures: VERDICTS })) ?? new SumsByKey());
  }
  return { leaders, ungrouped: await ungroupedCount(db, scope, totals) };
}

/** The queries run one after another, so that a page holds only one of the connections that the gate needs too. */
async function fleetOf({ db, clock, policy }: Context, range: Range): Promise<Fleet> {
  const verdicts = new Map<Dimension, SumsByKey>();
  for (const dimension of ["all", ...Facet.options] as const) {
    verdicts.set(dimension, await readSums(db, { range, dimension, measures: VERDICTS }));
  }
  const reviewers = await readSums(db, { range, dimension: "reviewer" });
  const leaders = [...verdicts].filter(([name]) => name !== "all").map(([facet, sums]) => [facet, leadersOf(sums)]);
  return {
    leaders: Object.fromEntries(leaders),
    costly_clauses: await costlyClauses(db, range),
    reviewers: ranked(reviewers, "votes")
      .slice(0, MAX_ROWS)
      .map(([reviewer, sums]) => ({
        reviewer,
        asked: sums.count("asked"),
        votes: sums.count("votes"),
        approvals: sums.count("approvals"),
        quick: sums.count("quick"),
      })),
    rubber_stamps: rubberStamps(await readSums(db, { range, dimension: "route" }), reviewers),
    calibrations: [...(await readSums(db, { range, dimension: "calibration", measures: "all" }))]
      .sort(([a], [b]) => (a < b ? -1 : 1))
      .map(([key, sums]) => ({ ...subjectOf(key), ...calibrationOf(sums) }))
      .sort((a, b) => b.sample - a.sample)
      .slice(0, MAX_ROWS),
    rising: await risingRates(db, range, verdicts, clock.now()),
    drafts: await draftClauses(db, policy(), range, clock.now()),
  };
}

function leadersOf(sums: SumsByKey): Fleet["leaders"][Facet] {
  return ranked(sums, ...VERDICTS)
    .map(([key, each]) => ({ key: key || null, ...verdictFigures(each) }))
    .sort((a, b) => b.escalated - a.escalated)
    .slice(0, TOP_ROWS);
}

async function costlyClauses(db: Queryable, range: Range): Promise<Fleet["costly_clauses"]> {
  return ranked(await readSums(db, { range, dimension: "mandate_clause" }), "escalated")
    .slice(0, TOP_ROWS)
    .map(([key, sums]) => {
      const [mandate = null, clause = null] = keyParts(key);
      const { escalated, approved_unchanged_rate, waiting_seconds } = figuresOf(sums, "mandate_clause");
      return { mandate, clause, escalated, approved_unchanged_rate, waiting_seconds };
    });
}
