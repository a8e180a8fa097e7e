import type { Operation } from "../schemas/verdict.js";
import type { KnownFolders } from "./effects/folders.js";
import type { FoundEffect } from "./effects/found.js";
import { isFileName } from "./effects/matching/names.js";
import type { Part } from "./parts.js";

/** An ask is one part of a call that needs permission, with the values that a standing approval's `same` compares. */
export interface Ask {
  /** This is null where no clause matched and the mandate's default asks. Nothing can cover such an ask. */
  clause: string | null;
  verb: string;
  target?: string;
  folder?: string;
  host?: string;
  counterparty?: Operation["counterparty"];
  command?: string;
}

/** Gives each distinct ask once. A value that the gate can't be sure of is left unset, and so never matches. */
export function asksOf(parts: readonly Part[], folders: KnownFolders): Ask[] {
  const texts = parts.map((part) => {
    const { verb, counterparty } = part.parsed.operation;
    const values = part.effect ? effectValues(part.effect, part, folders) : callValues(part, folders);
    return JSON.stringify({ clause: part.clause?.id ?? null, verb, ...values, counterparty });
  });
  return [...new Set(texts)].map((text) => JSON.parse(text));
}

function callValues({ parsed: { operation, target } }: Part, folders: KnownFolders): Partial<Ask> {
  const path = target?.certainPath;
  return {
    target: target?.type === "path" ? path : operation.target,
    folder: path && folders.folderOf(path, false),
    host: target?.url()?.hostname,
  };
}

function effectValues(effect: FoundEffect, part: Part, folders: KnownFolders): Partial<Ask> {
  const { path, doubtful, glob, host, reach, unrepeatable, approvedAs = effect.command } = effect;
  const command = (!unrepeatable && approvedAs) || undefined;
  if (path === undefined) return { ...callValues(part, folders), host, command };
  if (doubtful) return { host, command };
  if (glob) return { folder: folders.folderOf(path.replace(/[*?[].*/s, "*"), false), host, command };
  const isFolder = effect.isFolder === true || (reach !== undefined && !isFileName(path));
  return { target: path, folder: folders.folderOf(path, isFolder), host, command };
}
