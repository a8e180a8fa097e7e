import type { Clause } from "../schemas/config.js";
import type { Operation } from "../schemas/verdict.js";
import type { ParsedAction } from "./operation.js";
import { folderOf } from "./targets/folder.js";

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

/** A value that the gate can't be sure of is left unset, and so never matches. */
export function askOf(clause: Clause | undefined, { operation, target }: ParsedAction): Ask {
  const path = target?.certainPath;
  const values = {
    target: target?.type === "path" ? path : operation.target,
    folder: path && folderOf(path),
    host: target?.url()?.hostname,
    counterparty: operation.counterparty,
  };
  const known = Object.entries(values).filter(([, value]) => value !== undefined);
  return { clause: clause?.id ?? null, verb: operation.verb, ...Object.fromEntries(known) };
}
