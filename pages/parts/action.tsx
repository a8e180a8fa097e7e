import { isDeepStrictEqual } from "node:util";
import type { JSX } from "preact";
import type { Policy } from "../../policy/compile.js";
import type { JsonObject } from "../../schemas/primitives.js";
import type { Action } from "../../schemas/proposal.js";
import { Text } from "./text.js";
import { Value, Values } from "./values.js";

function commandArgument(policy: Policy, tool: string): string | undefined {
  const source = policy.catalogue.tools.closest(tool)?.source;
  return /^args\.(\w+)$/.exec(source?.shell ?? "")?.[1] ?? (source?.kind === "process" ? "command" : undefined);
}

export function ExactAction({ action, policy }: { action: Action; policy: Policy }): JSX.Element {
  const isCall = "tool" in action;
  return (
    <div class="action">
      <p class="action-name">
        <code>
          <Text of={isCall ? action.tool : action.verb} />
        </code>
        {!isCall && <span class="muted small"> as the agent declares it</span>}
        {isCall && action.cwd !== undefined && (
          <span class="muted">
            {" in "}
            <Value of={action.cwd} />
          </span>
        )}
      </p>
      <Values
        of={isCall ? action.arguments : { ...action, verb: undefined }}
        command={isCall ? commandArgument(policy, action.tool) : undefined}
      />
    </div>
  );
}

/** Shows only the values that differ. */
export function Changes({
  title,
  before,
  after,
}: {
  title: string;
  before: JsonObject;
  after: JsonObject;
}): JSX.Element {
  const [was, is] = [new Map(Object.entries(before)), new Map(Object.entries(after))];
  const changed = [...new Set([...was.keys(), ...is.keys()])].filter(
    (name) => !isDeepStrictEqual(was.get(name), is.get(name)),
  );
  const cell = (Tag: "del" | "ins", value: unknown): JSX.Element => (
    <td>
      {value === undefined ? (
        <span class="muted">none</span>
      ) : (
        <Tag>
          <Value of={value} />
        </Tag>
      )}
    </td>
  );
  return (
    <table class="changes">
      <thead>
        <tr>
          <th scope="col">{title}</th>
          <th scope="col">Before</th>
          <th scope="col">After</th>
        </tr>
      </thead>
      <tbody>
        {changed.map((name) => (
          <tr>
            <th scope="row">
              <Text of={name} />
            </th>
            {cell("del", was.get(name))}
            {cell("ins", is.get(name))}
          </tr>
        ))}
      </tbody>
    </table>
  );
}

/** Shows the arguments that a narrowing changes. */
export function BeforeAndAfter({ before, after }: { before: Action; after: Action }): JSX.Element | null {
  if (!("tool" in before && "tool" in after)) return null;
  return <Changes title="Narrowed" before={before.arguments} after={after.arguments} />;
}
