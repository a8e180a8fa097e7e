import { diffLines } from "diff";
import type { JSX } from "preact";
import type { JsonObject } from "../../schemas/primitives.js";
import { Entry, Text } from "./text.js";

/** The edit tools of Claude Code, the MCP file server and others give these names to the text before and after. */
const EDIT_ARGUMENTS = [
  ["old_string", "new_string"],
  ["oldText", "newText"],
  ["old_str", "new_str"],
  ["old_text", "new_text"],
] as const;

const MAX_DIFF_EDITS = 400;
const MAX_INDENTED_LENGTH = 20_000;
const MAX_EDITS_AS_DIFFS = 50;
const MAX_INLINE_LENGTH = 120;

/** Quotes are kept wherever the bare text could be taken for another value. */
function written(value: unknown): string {
  if (typeof value === "string" && !/^(-?[\d.]+|true|false|null|)$|^[\s"[{]|\s$/.test(value)) return value;
  if (typeof value === "string" && value.trim().includes("\n")) return value;
  const compact = JSON.stringify(value);
  if (compact.length > MAX_INDENTED_LENGTH) return compact;
  const indented = JSON.stringify(value, null, 2);
  return compact.length > MAX_INLINE_LENGTH / 2 ? indented : indented.replace(/(,?)\n */g, (_, comma) => comma && ", ");
}

export function Value({ of: value }: { of: unknown }): JSX.Element {
  return (
    <code class="value">
      <Text of={written(value)} />
    </code>
  );
}

function Diff({ before, after }: { before: string; after: string }): JSX.Element {
  // Two long texts with little in common would take seconds to align.
  const changes = diffLines(before, after, { maxEditLength: MAX_DIFF_EDITS }) ?? [
    { value: before, removed: true, added: false },
    { value: after, removed: false, added: true },
  ];
  return (
    <pre class="diff">
      {changes.map(({ value, added, removed }) => {
        const [Tag, sign] = added
          ? (["ins", "+"] as const)
          : removed
            ? (["del", "-"] as const)
            : (["span", " "] as const);
        return (
          <Tag>
            <Text of={`${sign} ${value.replace(/\n$/, "").replaceAll("\n", `\n${sign} `)}`} />
          </Tag>
        );
      })}
    </pre>
  );
}

function editIn(values: unknown): { names: readonly string[]; before: string; after: string } | undefined {
  for (const names of EDIT_ARGUMENTS) {
    const [before, after] = names.map((name) => (values as JsonObject | null)?.[name]);
    if (typeof before === "string" && typeof after === "string") return { names, before, after };
  }
  return undefined;
}

function Argument({ name, value, isCommand }: { name: string; value: unknown; isCommand: boolean }): JSX.Element {
  if (Array.isArray(value) && value.length > 0 && value.length <= MAX_EDITS_AS_DIFFS && value.every(editIn)) {
    return (
      <Entry name={name} wide>
        {value.map((edit) => (
          <Values of={edit} />
        ))}
      </Entry>
    );
  }
  const asCommand = isCommand && typeof value === "string";
  const text = asCommand ? value : written(value);
  const wide = asCommand || text.length > MAX_INLINE_LENGTH || text.includes("\n");
  return (
    <Entry name={name} wide={wide}>
      {wide ? (
        <pre class={asCommand ? "block command" : "block"}>
          <Text of={text} />
        </pre>
      ) : (
        <Value of={value} />
      )}
    </Entry>
  );
}

/** Shows every value in full: nothing is cut, folded or put behind a scroll bar. `command` names the shell line. */
export function Values({ of: values, command }: { of: JsonObject; command?: string }): JSX.Element {
  const edit = editIn(values);
  const others = Object.entries(values).filter(([name, value]) => value !== undefined && !edit?.names.includes(name));
  if (others.length === 0 && !edit) return <p class="muted">No arguments.</p>;
  return (
    <dl class="entries">
      {others.map(([name, value]) => (
        <Argument name={name} value={value} isCommand={name === command} />
      ))}
      {edit && (
        <Entry name={edit.names.join(" → ")} wide>
          <Diff before={edit.before} after={edit.after} />
        </Entry>
      )}
    </dl>
  );
}
