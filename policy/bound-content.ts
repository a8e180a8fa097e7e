import { z } from "zod";
import type { Action } from "../schemas/proposal.js";

const Content = { sha256: z.string().regex(/^[0-9a-f]{64}$/), bytes: z.int().min(0) };

/** Any agent can send this argument in any shape. Parsing is strict, so that no part of it can go unshown. */
const Binding = z.strictObject({
  links: z.record(z.string(), z.string()).optional(),
  scripts: z.record(z.string(), z.strictObject({ ...Content, text: z.string().optional() })).optional(),
  large: z.record(z.string(), z.strictObject({ ...Content, beginning: z.string() })).optional(),
  unresolved: z.literal(true).optional(),
});

/** Every field holds the agent's own text, which a caller must escape for its medium. */
export interface BoundContent {
  label: string;
  text?: string;
  sha256?: string;
}

function sizeOf(bytes: number): string {
  return bytes < 1000 ? `${bytes} bytes` : `${Math.round(bytes / 1000)} KB`;
}

/** The agent's names are quoted, so that none can pass for the bus's own words in a heading. */
function describe({ links = {}, scripts = {}, large = {}, unresolved }: z.infer<typeof Binding>): BoundContent[] {
  const linked = Object.entries(links).map(
    ([from, to]) => `${JSON.stringify(from)} is a link to ${JSON.stringify(to)}`,
  );
  return [
    ...(unresolved ? [{ label: "The hook could not check every path for links and scripts." }] : []),
    ...(linked.length > 0 ? [{ label: "Links that the hook found", text: linked.join("\n") }] : []),
    ...Object.entries(scripts).map(([path, { sha256, bytes, text }]) => {
      const cut = Buffer.byteLength(text ?? "") < bytes && `Only the beginning of its ${sizeOf(bytes)} is shown.`;
      const caveat = text === undefined ? `Its ${sizeOf(bytes)} can't be shown.` : cut;
      const label = `The script ${JSON.stringify(path)}, as it was when proposed. The approval holds only for this content.`;
      return { label: caveat ? `${label} ${caveat}` : label, text, sha256 };
    }),
    ...Object.entries(large).map(([name, { sha256, bytes, beginning }]) => ({
      label: `The argument ${JSON.stringify(name)} is ${sizeOf(bytes)}, bound by its digest. Only its beginning is shown.`,
      text: beginning,
      sha256,
    })),
  ];
}

/** Takes what a coding hook has added to a call out of its arguments, and puts it in words. */
export function splitBoundContent(action: Action): { call: Action; bound: BoundContent[] } {
  if (!("tool" in action)) return { call: action, bound: [] };
  const { escbus, ...others } = action.arguments;
  const bound = escbus === undefined ? [] : describe(Binding.safeParse(escbus).data ?? {});
  return { call: bound.length > 0 ? { ...action, arguments: others } : action, bound };
}
