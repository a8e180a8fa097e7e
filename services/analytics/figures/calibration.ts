import Big from "big.js";
import type { Calibration, Fleet } from "../../../schemas/routes/analytics.js";
import { CONFIDENCE_BINS } from "../counting/case-deltas.js";
import { keyParts } from "../counting/delta.js";
import type { Sums } from "../counting/sums.js";

export function subjectOf(key: string): Omit<Fleet["calibrations"][number], keyof Calibration> {
  const [model = null, prompt_version = null, tool = null] = keyParts(key);
  return { model, prompt_version, tool };
}

/** Bins without a finding are left out. */
export function calibrationOf(sums: Sums): Calibration {
  const used = sums.members("reviewed").map(Number).sort();
  const bins = used.map((bin) => {
    const reviewed = sums.count(`reviewed:${bin}`);
    return {
      from: bin / CONFIDENCE_BINS,
      to: (bin + 1) / CONFIDENCE_BINS,
      reviewed,
      right: sums.count(`right:${bin}`),
      stated: sums.exact(`stated:${bin}`).div(reviewed).toNumber(),
    };
  });
  const sample = bins.reduce((sum, { reviewed }) => sum + reviewed, 0);
  const squaredError = used.reduce((sum, bin) => sum.plus(sums.exact(`squared_error:${bin}`)), new Big(0));
  return { sample, brier: sample === 0 ? null : squaredError.div(sample).toNumber(), bins };
}
