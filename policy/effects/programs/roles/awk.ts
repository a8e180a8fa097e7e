import { each } from "../reading.js";
import { isLiteral } from "../words.js";

const STRING = /"(?:\\.|[^"\\\n])*"/y;
/** A slash inside brackets ends the expression in some awks and not in others, so this doesn't match one. */
const REGEX = /\/(?:\\.|\[\^?\]?(?:\[:\w+:\]|\\[^\]\n]|[^\][/\\\n])*\]|[^/[\\\n])*\//y;
const TOKEN = /#[^\n]*|[ \t]+|[A-Za-z_]\w*|[\d.]+|\+\+|--|\|\||[^"\\]/y;
/** After these, a slash starts a regular expression in some places or some awks, and divides in others. */
const UNCLEAR_BEFORE_SLASH = /^([)$/]|\+\+|--|printf?|return|case|do|else|in|exit|length|getline|delete|next)$/;
const ENDS_VALUE = /^[\w."\]]/;
const REACHES_OUT = /system|ARGV|ARGC|SYMTAB|extension|^[|@]$/;

/** Splits a program into tokens, with every string and regular expression as `"`. `rest` is what couldn't be split. */
function tokenize(program: string): { tokens: string[]; rest: string } {
  const tokens: string[] = [];
  let at = 0;
  while (at < program.length) {
    const previous = tokens.at(-1) ?? "";
    const isSlash = program[at] === "/";
    if (isSlash && UNCLEAR_BEFORE_SLASH.test(previous)) break;
    const pattern = program[at] === '"' ? STRING : isSlash && !ENDS_VALUE.test(previous) ? REGEX : TOKEN;
    pattern.lastIndex = at;
    const token = pattern.exec(program)?.[0];
    if (!token) break;
    at += token.length;
    if (!/^[# \t\r]/.test(token)) tokens.push(pattern === TOKEN ? token : '"');
  }
  return { tokens, rest: program.slice(at) };
}

/** Outside parentheses, `>` in a print statement writes a file. After getline, `<` may read one at any depth. */
function redirects(tokens: string[]): boolean {
  let statement = "";
  let depth = 0;
  for (const token of tokens) {
    if (token === "print" || token === "printf") [statement, depth] = [`${statement} print`, 0];
    else if (token === "getline") statement += " getline";
    else if (token === ";" || token === "}") statement = "";
    else if (token === "(") depth++;
    else if (token === ")") depth--;
    else if (token === ">" && depth <= 0 && statement.includes("print")) return true;
    else if (token === "<" && statement.includes("getline")) return true;
  }
  return false;
}

export const awkProgram = each((word, reading) => {
  const { tokens, rest } = tokenize(word.text);
  const restMayReachOut = /[>|@]|getline|\\\n/.test(rest) || (rest.includes("<") && tokens.includes("getline"));
  if (
    !isLiteral(word) ||
    restMayReachOut ||
    redirects(tokens) ||
    [...tokens, rest].some((one) => REACHES_OUT.test(one))
  ) {
    reading.unknown("the awk program may run commands or open other files");
  }
  if ([...tokens, rest].some((one) => one.includes("ENVIRON"))) reading.add({ effect: "read", secret: true });
});
