import type { Effect, EffectName } from "../../schemas/effects.js";

const WITH_OBJECT: Record<EffectName, string> = {
  read: "Reads",
  write: "Writes",
  delete: "Deletes",
  run: "Runs",
  install: "Installs code from",
  fetch: "Fetches from",
  send: "Sends to",
  unknown: "Does something unknown with",
};

const WITHOUT_OBJECT: Record<EffectName, string> = {
  read: "Only looks or prints",
  write: "Changes this machine's state",
  delete: "Removes something from this machine",
  run: "Runs code that the gate can't see",
  install: "Installs other people's code",
  fetch: "Reads from a remote service",
  send: "Changes something remote, or sends data to it",
  unknown: "Does something that the gate can't account for",
};

/** Says what one effect does. The text holds the agent's own, so a caller must escape it for its medium. */
export function effectInWords({ effect, path, host, command, recursive, names_only, marks, reason }: Effect): string {
  const object = host ?? (path && recursive ? `${path} and all beneath it` : path);
  const verb = effect === "read" && names_only ? "Lists" : WITH_OBJECT[effect];
  const secret = marks?.includes("secret");
  const action = object ? `${verb} ${object}` : secret && effect === "read" ? "Reads a secret" : WITHOUT_OBJECT[effect];
  const warnings = [
    ...(secret && (object || effect !== "read") ? ["which gives out a secret"] : []),
    ...(marks?.includes("destructive") ? ["which can destroy work"] : []),
  ];
  return `${[action, ...warnings].join(", ")}${command ? ` (${command})` : ""}${reason ? `: ${reason}` : ""}`;
}

/** Says what a call does, a line for each effect. Mere printing is left out where the call does more. */
export function effectsInWords(effects: readonly Effect[] = []): string[] {
  const notable = effects.filter(({ effect, path, marks }) => effect !== "read" || path || marks);
  return [...new Set((notable.length > 0 ? notable : effects).map(effectInWords))];
}
