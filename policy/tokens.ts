import { rules } from "@secretlint/secretlint-rule-preset-recommend";

const MASK = "[masked]";

type Range = readonly [start: number, end: number];

/**
 * `filter-comments` lets a text switch the other rules off. The rules for URLs hide the host too, and pass a password
 * that holds the word "password". The one for AWS reports a range that leaves the end of a secret key in sight.
 */
const UNUSED_RULES = /-(filter-comments|basicauth|database-connection-string|aws)$/;

/**
 * These find what secretlint's rules miss, and their group `secret` is masked. They run over JSON, so a secret must
 * never hold a `"`. They run over an agent's text, so each must take linear time.
 */
const PATTERNS = [
  // A header's value may follow in the same string, or be the next string.
  /authorization(?:"[:,]\[?"|[ ']*[:=][ ']*)(?:(?:bearer|basic|token|bot|apikey|key) +|(?=[\w.~+/=-]{20}))(?<secret>[\w.~+/=%:@|-]+)/dgi,
  /\bbearer +(?=[a-z-]{0,19}[\d_]|[\w.~+/=-]{20})(?<secret>[\w.~+/=%:@|-]{8,})/dgi,
  /(?:api[-_]?key|(?:access|auth|private|refresh|session)[-_]?token|secret[-_]?access[-_]?key|client[-_]?secret|escbus_secret)(?:":"|[ ']*[:=][ ']*)(?<secret>[\w.~+/=%-]{16,})/dgi,
  // These two find a password in a URL and in curl's arguments. A shell variable there is no secret.
  /:\/\/[^\s/:"']*:(?!\d+[?#…]|\$\{?[A-Z_]+\}?@)(?<secret>[^\s/"']+)[@…]/dg,
  /\bcurl [^"|;]{0,200}?(?<= )(?:-u|--user)[ =']{0,3}[^\s:"']{0,100}:(?!\$)(?<secret>[^\s"']+)/dg,
  // A grant is a JWT. The second branch skips a run that is none, which would otherwise be read again from each `eyJ`.
  /(?<secret>eyJ[\w-]{8,}\.[\w-]*\.[\w.-]+)|eyJ[\w-]+/dg,
  // These are the bus's own keys and sign-in links.
  /\.[0-9a-f]{8}\.\d{1,9}\.(?<secret>[0-9a-f]{64})/dg,
  /\/sign-in\/link\?token=(?<secret>[\w.-]+)/dg,
  // These are the keys of AWS, Google, Stripe, Standard Webhooks and most providers of models.
  /(?<![a-z])(?<secret>A[KS]IA[A-Z0-9]{16}\b|AIza[\w-]{35}|ya29\.[\w.-]{20,}|[sr]k_(?:live|test)_\w{16,}|whsec_[\w+/=]{24,}|sk-[\w-]{32,})/dg,
  // The gate shortens some texts, and no rule knows a token that has lost its end.
  /(?<![\w-])(?<secret>[\w-]{20,})…/dg,
];

/** Neither may become blank: a password can hold a backslash, and a quote ends one. */
const KEPT_ESCAPES: Record<string, string> = { "\\\\": "\\\\", '\\"': " '" };

/** The rules are called directly, because `@secretlint/core` keeps a profiler's record of every call for ever. */
function secretlintRanges(content: string): Range[] {
  const ranges: Range[] = [];
  const context = { createTranslator: () => () => "", report: ({ range }: { range: Range }) => ranges.push(range) };
  for (const rule of rules) {
    if (!UNUSED_RULES.test(rule.meta.id)) rule.create(context, {}).file({ content, filePath: "message" });
  }
  return ranges;
}

function tokenRanges(json: string): Range[] {
  // Escapes become blanks of the same length, or the `n` of `\n` would seem to be the first letter of what follows.
  const text = json.replace(
    /\\(?:u[0-9a-f]{4}|\\[nrt]|.)/g,
    (found) => KEPT_ESCAPES[found] ?? " ".repeat(found.length),
  );
  const matches = PATTERNS.flatMap((pattern) => [...text.matchAll(pattern)]);
  return [
    ...matches.map(({ indices }) => indices?.groups?.secret).filter((range) => range !== undefined),
    ...secretlintRanges(text.replace(/%[0-9a-f]{2}/gi, "   ")),
  ];
}

/**
 * Masks the well-known kinds of token in every string and key of a JSON value, and returns the same object if there
 * are none. The value is scanned as one text, so its cost depends on its size and not on how many strings it has.
 */
export function maskTokens<Value>(value: Value): Value {
  const json = JSON.stringify(value) ?? "";
  const ranges = tokenRanges(json).sort(([a], [b]) => a - b);
  if (ranges.length === 0) return value;
  let masked = "";
  let position = 0;
  for (const [start, end] of ranges) {
    if (start >= position) masked += json.slice(position, start) + MASK;
    position = Math.max(position, end);
  }
  return JSON.parse(masked + json.slice(position));
}
