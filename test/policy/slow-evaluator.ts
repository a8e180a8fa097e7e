/**
 * The rules of docs/reference/verdicts.md written out a second time, with no index and no code from policy/.
 * It reads what the generator meant (cents, path segments, command words) and not the text that the gate has to parse.
 */
const regexOf = (pattern, star) => new RegExp(`^${pattern.replaceAll(".", "\\.").replaceAll("*", star)}$`, "s");
const startsWith = (list, prefix) => prefix.every((item, i) => list[i] === item);

export const CONDITIONS = {
  "args.n > 1": ({ n }) => (n === undefined ? "error" : n > 1),
  "has(args.n) && args.n == 2": ({ n }) => n === 2,
  "operation.amount < 5": ({ cents }) => (cents === undefined ? "error" : cents < 500),
  "operation.verb": () => "error",
};

function matches({ effect, match }, meant) {
  const quantified = (items = [], test) =>
    items.length > 0 && (effect === "permit" ? items.every(test) : items.some(test));
  const holds = {
    kind: (kinds) => kinds.includes(meant.kind),
    verb: (verbs) => verbs.some((verb) => regexOf(verb.toLowerCase(), ".*").test(meant.tool.toLowerCase())),
    max_amount: ({ value, currency }) => currency === meant.currency && meant.cents <= Math.round(value * 100),
    counterparty: (patterns) =>
      quantified(meant.parties, (party) => patterns.some((pattern) => regexOf(pattern, "[^@, ]*").test(party))),
    target_prefix: (prefixes) =>
      meant.segments && prefixes.some((prefix) => startsWith(meant.segments, prefix.split("/").slice(1))),
    command: (prefixes) =>
      !(effect === "permit" && meant.redirects) &&
      quantified(meant.commands, (words) => prefixes.some((prefix) => startsWith(words, prefix.split(" ")))),
  };
  if (!Object.keys(holds).every((field) => match[field] === undefined || holds[field](match[field]))) return false;
  return match.when === undefined || CONDITIONS[match.when](meant);
}

export function slowVerdict(mandate, meant) {
  if (meant.cents < 0) return { outcome: "deny", clause: null };
  const found = mandate.clauses.find((clause) => matches(clause, meant));
  if (found && matches(found, meant) === "error") return { outcome: "deny", clause: null };
  const effect = found?.effect ?? mandate.default;
  const asks = mandate.requires_human.includes(meant.kind) || (meant.tool === "wire" && !found?.preauthorized);
  return { outcome: effect === "permit" && asks ? "escalate" : effect, clause: found?.id ?? null };
}
