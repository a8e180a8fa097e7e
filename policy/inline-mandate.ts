import { type Clause, MandateBody } from "../schemas/config.js";
import { jsonFault } from "../schemas/json-limits.js";
import { clauseProblems } from "./checks/mandates.js";
import { parseShape } from "./checks/shape.js";
import { isGlob } from "./glob.js";

const MAX_CHARACTERS = 32_768;
const MAX_PATTERNS = 64;

const InlineMandate = MandateBody.extend({ agents: MandateBody.shape.requires_human });

/** Reads the mandate that a caller sends with a check, or says why it can't be used. */
export function readInlineMandate(input: unknown, kinds: ReadonlySet<string>): MandateBody | string {
  const fault = jsonFault(input);
  if (fault) return fault;
  if ((JSON.stringify(input) ?? "").length > MAX_CHARACTERS) {
    return `It is longer than ${MAX_CHARACTERS} characters. Put it in the configuration.`;
  }
  const { data, problems } = parseShape(InlineMandate, input, "the mandate");
  if (data?.clauses.some(({ match }) => match.when !== undefined)) {
    return 'An inline mandate can have no "when". Put it in the configuration.';
  }
  if (data && [...data.clauses.flatMap(patternsOf), ...(data.projects ?? [])].length > MAX_PATTERNS) {
    return `It has more than ${MAX_PATTERNS} prefixes, commands and counterparty patterns. Put it in the configuration.`;
  }
  const found = data ? clauseProblems(data, kinds) : problems;
  if (data && found.length === 0) return data;
  return found
    .slice(0, 3)
    .map(({ message }) => message)
    .join(" ");
}

/** Each of these is compared with every part of the action. A clause's plain names are one look-up, so they count once. */
function patternsOf({ match }: Clause): string[] {
  const { target_prefix = [], command = [], counterparty = [], path = [], except = [], does = [] } = match;
  return [
    ...target_prefix,
    ...command,
    ...path,
    ...except,
    ...does.slice(0, 1),
    ...counterparty.filter((name, index) => index === 0 || isGlob(name)),
  ];
}
