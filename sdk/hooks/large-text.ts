import type { ToolCall } from "../../schemas/proposal.js";
import type { LargeText } from "./attached.js";

type Arguments = ToolCall["arguments"];

/** The bus takes 512 KiB, and the rest of a proposal needs some of that. */
const MAX_ARGUMENT_BYTES = 480 * 1024;
const BEGINNING_CHARACTERS = 4000;
/** Only a file's content is left out. Any other argument may be one that decides the verdict. */
const CONTENT = /^(content|new_source|(edits\.\d+\.)?(old|new)_string)$/;

function summary(text: string): LargeText {
  const sha256 = process.getBuiltinModule("node:crypto").createHash("sha256").update(text).digest("hex");
  return { sha256, bytes: Buffer.byteLength(text), beginning: text.slice(0, BEGINNING_CHARACTERS).toWellFormed() };
}

/** The lines of a Codex patch that say which files it changes. */
export function patchHeaders(patch: string): string[] {
  return patch.split("\n").filter((line) => line.trimStart().startsWith("*** "));
}

/**
 * Takes files' content out of a call that is too large for the bus. Each text gives way to its size, a number, so that
 * a mandate's test of the text fails, and denies, where a shortened text might have passed.
 */
export function withoutLargeText({ tool, arguments: whole }: ToolCall): [Arguments, Record<string, LargeText>?] {
  if (Buffer.byteLength(JSON.stringify(whole)) <= MAX_ARGUMENT_BYTES) return [whole];
  if (tool === "apply_patch" && typeof whole.command === "string") {
    return [{ ...whole, command: patchHeaders(whole.command).join("\n") }, { command: summary(whole.command) }];
  }
  const large: Record<string, LargeText> = {};
  const reduced = (value: unknown, path: string[]): unknown => {
    if (typeof value === "string" && value.length > BEGINNING_CHARACTERS && CONTENT.test(path.join("."))) {
      large[path.join(".")] = summary(value);
      return Buffer.byteLength(value);
    }
    if (typeof value !== "object" || value === null || path.length > 2) return value;
    const entries = Object.entries(value).map(([name, each]) => [name, reduced(each, [...path, name])]);
    return Array.isArray(value) ? entries.map(([, each]) => each) : Object.fromEntries(entries);
  };
  return [reduced(whole, []) as Arguments, large];
}
