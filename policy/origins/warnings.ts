import type { Problem } from "../checks/problem.js";
import type { CompiledMandate, Policy } from "../compile.js";
import { anyGlob, isGlob } from "../glob.js";
import { usesOrigins } from "./use.js";

/** It can't tell whether two globs overlap, so for a glob any host will do. */
export function hostWarnings({ config }: Policy, mandate: CompiledMandate): Problem[] {
  if (!usesOrigins(mandate)) return [];
  const hosted = Object.values(config.hosts ?? {}).flatMap(({ agents }) => agents);
  const index = mandate.source.agents.findIndex((agent) =>
    isGlob(agent) ? hosted.length === 0 : !anyGlob(hosted)(agent),
  );
  if (index < 0) return [];
  const message = `this mandate uses origins, and no host speaks for this agent, so on a bus every origin is unknown. Add one under "hosts".`;
  return [{ path: ["agents", index], message }];
}
