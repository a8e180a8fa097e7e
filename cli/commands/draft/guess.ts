import type { Tool } from "../../../schemas/config.js";
import { Currency, type JsonObject } from "../../../schemas/primitives.js";

const setOf = (words: string): ReadonlySet<string> => new Set(words.split(" "));

const READING = setOf("get list read search find describe show view lookup count");
const DESTROYING = setOf("delete remove drop destroy purge wipe terminate truncate cancel revoke reset clear erase");
const SENDING = setOf("send post publish reply forward invite share notify");
const PAYING = setOf("pay transfer refund charge buy purchase withdraw");
const CHANGING = setOf("and or then create update set write add edit run exec execute replace mark save");
const GUARDED = /^(secret|password|passphrase|credential|token|key|apikey|env|cookie|vault|ssn)s?$/;

const SHELL_ARGUMENTS = ["command", "cmd"];
const PATH_ARGUMENTS = ["path", "file_path", "filePath", "filename", "file"];
const URL_ARGUMENTS = ["url", "uri", "endpoint"];
const PARTY_ARGUMENTS = ["to", "recipient", "recipients", "cc", "bcc", "payee", "iban", "participants"];
/** With one of these a call can reach or do anything, whatever its tool is called. */
const OPEN_ARGUMENTS = [...SHELL_ARGUMENTS, ...PATH_ARGUMENTS, ...URL_ARGUMENTS, "sql", "code", "script"];
const SECRET_ARGUMENT = /^\w*(password|passphrase|secret|api_?key|(access|auth)_?token)$/i;
/** Only such a name goes into CEL, so that an agent's text can never become an expression. */
const ID_ARGUMENT = /^([a-z]\w{0,60}(_id|Id)|id)$/;

type Test = (value: unknown) => boolean;
const isText: Test = (value) => typeof value === "string";
const isTexts: Test = (value) => [value].flat().every(isText);
const isAmount: Test = (value) => ["number", "string"].includes(typeof value) && /^\d+(\.\d+)?$/.test(String(value));

/** Splits `mcp__shop__getOrder` into get and order. */
function wordsOf(name: string): string[] {
  const own = name.split("__").at(-1) ?? name;
  return own
    .replace(/([a-z])([A-Z])/g, "$1 $2")
    .toLowerCase()
    .split(/[^\p{L}\p{N}]+/u);
}

/** Lists the arguments whose values all pass the test, so that the entry can read every call that was seen. */
function argumentsOf(calls: readonly JsonObject[], names: readonly string[], test: Test): string[] {
  return names.filter((name) => {
    const values = calls.map((args) => args[name]).filter((value) => value !== undefined && value !== null);
    return values.length > 0 && values.every(test);
  });
}

function looksLikeReading(words: readonly string[], names: readonly string[]): boolean {
  const acts = (word: string): boolean => [DESTROYING, SENDING, PAYING, CHANGING].some((verbs) => verbs.has(word));
  return (
    READING.has(words[0] ?? "") &&
    !words.some((word) => acts(word) || GUARDED.test(word)) &&
    !names.some((name) => OPEN_ARGUMENTS.includes(name) || name === "amount" || SECRET_ARGUMENT.test(name))
  );
}

/** Guesses a catalogue entry from a tool's name and its calls' arguments. In doubt, the tool is not a read. */
export function guessTool(name: string, calls: readonly JsonObject[]): Tool {
  const words = wordsOf(name);
  const names = [...new Set(calls.flatMap(Object.keys))];
  const says = (verbs: ReadonlySet<string>): boolean => words.some((word) => verbs.has(word));
  const fields = (candidates: readonly string[], test: Test): string[] =>
    argumentsOf(calls, candidates, test).map((argument) => `args.${argument}`);

  const [shell] = fields(SHELL_ARGUMENTS, isText);
  const [path] = fields(PATH_ARGUMENTS, isText);
  const [url] = fields(URL_ARGUMENTS, isText);
  const [amount] = fields(["amount"], isAmount);
  const [currency] = fields(["currency"], (value) => Currency.safeParse(value).success);
  const ids = names.filter((each) => ID_ARGUMENT.test(each));
  const [id] = fields(ids, (value) => isText(value) || Number.isSafeInteger(value));
  const secret = names.filter((each) => SECRET_ARGUMENT.test(each));
  const reads = looksLikeReading(words, names);
  const parties = reads ? [] : fields(PARTY_ARGUMENTS, isTexts);

  const kinds: [kind: string, fits: unknown][] = [
    ["read", reads],
    ["process", shell],
    ["transaction", amount || says(PAYING)],
    ["credential_use", secret.length > 0 || words.some((word) => GUARDED.test(word))],
    ["file", path],
    ["network", url],
    ["message", says(SENDING)],
  ];
  const kind = kinds.find(([, fits]) => fits)?.[0] ?? "record";
  const target = path ?? url ?? id;
  return {
    kind,
    ...(shell && { shell }),
    ...(target && { target }),
    ...((path ?? url) && { target_type: path ? "path" : "url" }),
    ...(parties.length > 0 && { counterparty: parties }),
    ...(amount && { amount }),
    ...(amount && currency && { currency }),
    ...((kind === "transaction" || says(DESTROYING) || says(SENDING)) && { irreversible: true }),
    ...(secret.length > 0 && { secret }),
  };
}
