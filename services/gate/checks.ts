import type { Check } from "./check.js";
import { evidence } from "./evidence/check.js";
import { history } from "./history/check.js";
import { limits } from "./limits/check.js";
import { flood } from "./limits/flood.js";

/** The checks decide in this order. `flood` is last because it counts only the proposals that would reach a person. */
export const CHECKS: readonly Check[] = [evidence, limits, history, flood];
