import type { ServiceContext } from "../../platform/bus/service.js";
import type { Check, LoadInputs } from "./check.js";
import { evidence } from "./evidence/check.js";
import { history } from "./history/check.js";
import { limits } from "./limits/check.js";
import { flood } from "./limits/flood.js";
import { origins } from "./origins/check.js";
import { standing } from "./standing/check.js";
import { stops } from "./stops/check.js";
import { watching } from "./watching/check.js";

/** The checks decide in this order. `flood` counts only the proposals that would reach a person, and `watching` marks only final permits. */
export const CHECKS: readonly Check[] = [stops, evidence, origins, limits, history, standing, flood, watching];

/** Gathers what all the checks give the mandate. */
export function inputLoader(context: ServiceContext): LoadInputs {
  const loaders = CHECKS.flatMap((check) => check.inputs?.(context) ?? []);
  return async (policy, submission) =>
    Object.assign({}, ...(await Promise.all(loaders.map((load) => load(policy, submission)))));
}
