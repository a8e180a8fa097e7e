import type { EffectName } from "../../schemas/effects.js";

const HEADER = /^\*\*\* (Add File|Update File|Delete File|Move to):(.*)$/s;

/** Lists the files that a patch in Codex's format changes, as it spells them. */
export function patchEffects(patch: string): { effect: EffectName; path: string }[] {
  const effects: { effect: EffectName; path: string }[] = [];
  for (const line of patch.split("\n")) {
    const [, action, path] = HEADER.exec(line.trim()) ?? [];
    if (path === undefined) continue;
    const moved = action === "Move to" ? effects.at(-1) : undefined;
    if (moved) effects.push({ effect: "read", path: moved.path }, { effect: "delete", path: moved.path });
    effects.push({ effect: action === "Delete File" ? "delete" : "write", path: path.trim() });
  }
  return effects;
}
