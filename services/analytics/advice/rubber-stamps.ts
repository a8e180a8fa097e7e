import type { Fleet } from "../../../schemas/routes/analytics.js";
import { DECIDED_BY_A_PERSON } from "../counting/case-deltas.js";
import type { SumsByKey } from "../counting/sums.js";
import { ranked } from "../figures/summary.js";

const MIN_DECISIONS = 20;
const MIN_PERCENT_QUICK = 90;

/** Finds the routes and reviewers that approve nearly everything within seconds. */
export function rubberStamps(routes: SumsByKey, reviewers: SumsByKey): Fleet["rubber_stamps"] {
  const shares = (facet: "route" | "reviewer", all: SumsByKey, decisions: string[]): Fleet["rubber_stamps"] =>
    ranked(all, "quick").map(([key, sums]) => ({
      facet,
      key,
      quick: sums.count("quick"),
      of: sums.count(...decisions),
    }));
  return [...shares("route", routes, DECIDED_BY_A_PERSON), ...shares("reviewer", reviewers, ["votes"])].filter(
    ({ quick, of }) => of >= MIN_DECISIONS && quick * 100 >= of * MIN_PERCENT_QUICK,
  );
}
